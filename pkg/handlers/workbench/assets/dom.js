// Building elements. A string is only ever added as text, never parsed as markup.

/** Makes an element. Attributes that start with "on" are listeners; false and null ones are left out. */
export function el(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children by these, which may be nested in lists. False and null are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export const byId = (id) => document.getElementById(id);

export const button = (text, onclick, attributes = {}) => el("button", { type: "button", onclick, ...attributes }, text);

/** Makes a menu of values, or of [value, text] pairs. */
export function select(choices, attributes = {}) {
  return el("select", attributes, choices.map((choice) => {
    const [value, text = value] = [choice].flat().map(String);
    return el("option", { value }, text);
  }));
}

export const labelled = (text, control) => el("label", { class: "field" }, el("span", {}, text), control);

/** Makes a row of radio buttons from [value, text] pairs, of which the first is chosen. */
export function tabs(name, choices, onchange) {
  const inputs = choices.map(([value], i) => el("input", { type: "radio", name, value, checked: i === 0, onchange }));
  return {
    element: el("div", { class: "tabs", role: "radiogroup", "aria-label": name }, choices.map(([, text], i) => el("label", {}, inputs[i], text))),
    get value() { return inputs.find((input) => input.checked).value; },
    set value(value) { inputs.find((input) => input.value === value).checked = true; },
  };
}

/** Makes a table that scrolls sideways by itself. Each row's first cell is its heading. */
export function table(name, headings, rows) {
  return el("div", { class: "scroller", role: "region", "aria-label": name, tabindex: 0 }, el("table", {},
    el("thead", {}, el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)))),
    el("tbody", {}, rows.map(([first, ...rest]) => el("tr", {}, el("th", { scope: "row" }, first), rest.map((cell) => el("td", {}, cell)))))));
}

/** Sets the `quoted` parts of a description as code. */
export const prose = (text = "") => text.split("`").map((part, i) => (i % 2 ? el("code", {}, part) : part));

export const notice = (kind, ...children) => el("div", { class: `notice ${kind}` }, children);

/** Awaits some work, and shows in a place why it failed. Work that was abandoned has not failed. */
export async function reporting(place, work) {
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") fill(place, notice("bad", error.message));
  }
}

/** Returns a function that gives a new signal and aborts the one before, so that only the latest work lands. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
