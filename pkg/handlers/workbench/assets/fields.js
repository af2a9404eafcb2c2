// Form fields made from JSON schemas. Each has an element, read() and write(value); an empty one
// reads as undefined, which leaves the choice to the server.

import { button, el, fill, prose, select } from "./dom.js";
import { resolve } from "./schema.js";

/** Shows a problem at the innermost field that holds its pointer, and returns that field. Null clears them all. */
export function showProblem(form, problem) {
  const fields = [...form.querySelectorAll("[data-pointer]")];
  const holder = fields.findLast((field) => `${problem?.pointer}/`.startsWith(`${field.dataset.pointer}/`) && !field.closest("[hidden]"));
  const folded = holder?.closest("details");
  if (folded) folded.open = true;
  for (const field of fields) field.dispatchEvent(new CustomEvent("problem", { detail: field === holder ? problem : null }));
  return holder;
}

function parse(text) {
  // People write .5 and +2, which JSON does not allow.
  if (Number.isFinite(Number(text))) return Number(text);
  try {
    return JSON.parse(text);
  } catch {
    return text; // which the server refuses, saying what it needs
  }
}

/** Makes the field of one value. What is neither a choice, a number nor text is typed as JSON. */
export function field(name, schema, pointer) {
  const { type, description } = schema;
  const choices = schema.enum ?? (type === "boolean" && [true, false]);
  const sample = schema.default ?? schema["x-default"] ?? { array: "[…]", object: "{…}" }[type];
  const control = choices ? select(["", ...choices], { name }) : el("input", { name, placeholder: sample, autocapitalize: "off", autocomplete: "off", spellcheck: "false" });
  const error = el("span", { class: "error" });
  const onproblem = ({ detail }) => {
    control.ariaInvalid = detail ? "true" : null;
    fill(error, detail?.message);
  };
  const wide = type === "object" || type === "array" || schema.oneOf;
  return {
    element: el("label", { class: wide ? "field wide" : "field", "data-pointer": pointer, onproblem },
      el("span", {}, name), control, error, description && el("span", { class: "hint" }, prose(description))),
    read() {
      const text = control.value.trim();
      if (text) return type === "string" ? text : parse(text);
    },
    write(value) {
      control.value = value === undefined ? "" : typeof value === "string" ? value : JSON.stringify(value);
    },
  };
}

/** Makes the fields of an object's properties. */
export function fields(properties, pointer) {
  const members = Object.entries(properties).map(([name, unresolved]) => {
    const schema = resolve(unresolved);
    if (!schema.properties) return [name, field(name, schema, `${pointer}/${name}`)];
    const inner = fields(schema.properties, `${pointer}/${name}`);
    const element = el("fieldset", { class: "wide" }, el("legend", {}, name), schema.description && el("p", { class: "hint" }, prose(schema.description)), inner.element);
    return [name, { ...inner, element }];
  });
  return {
    element: el("div", { class: "fields" }, members.map(([, member]) => member.element)),
    read() {
      const given = members.map(([name, member]) => [name, member.read()]).filter(([, value]) => value !== undefined);
      return given.length ? Object.fromEntries(given) : undefined;
    },
    write(values = {}) {
      for (const [name, member] of members) member.write(values[name]);
    },
  };
}

/** Makes a list of at least one item. makeItem(index, count) returns the field of each. */
export function list(noun, makeItem) {
  const rows = el("div", {});
  let items = [];
  const read = () => items.map((item) => item.read() ?? {});
  function write(values = [{}]) {
    items = values.map((_, i) => makeItem(i, values.length));
    items.forEach((item, i) => item.write(values[i]));
    fill(rows, items.map((item, i) => el("div", { class: "item", role: "group", "aria-label": `${noun} ${i + 1}` }, item.element,
      items.length > 1 && button("×", () => change((all) => all.toSpliced(i, 1)), { class: "remove", "aria-label": `Remove ${noun} ${i + 1}` }))));
  }
  function change(edit) {
    write(edit(read()));
    rows.lastChild.querySelector("input, select").focus();
    rows.dispatchEvent(new Event("input", { bubbles: true }));
  }
  write();
  return { element: el("div", {}, rows, button(`Add a ${noun}`, () => change((all) => [...all, {}]), { class: "link" })), read, write };
}
