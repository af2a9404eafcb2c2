// The three ways to state a model.

import { el, fill, labelled, select, tabs } from "./dom.js";
import { editor } from "./editor.js";
import { field, fields, list } from "./fields.js";
import { spec } from "./schema.js";

function component(distributions, index, count) {
  const pointer = count > 1 ? `/model/mixture/${index}` : "/model";
  const menu = select(distributions.map(({ name }) => name).sort(), { name: "distribution", onchange: () => showParams() });
  const weight = count > 1 && field("weight", { type: "number" }, `${pointer}/weight`);
  const place = el("div", {});
  let params;
  function showParams(values) {
    const chosen = distributions.find(({ name, aliases }) => name === menu.value || aliases.includes(menu.value));
    const properties = chosen.params.flatMap(({ name, type, domain, reciprocal, default: fallback }) => {
      const schema = { type: { real: "number", integer: "integer" }[type] ?? "array", description: domain, default: fallback };
      return reciprocal ? [[name, schema], [reciprocal, { ...schema, description: `in place of ${name}` }]] : [[name, schema]];
    });
    params = fields(Object.fromEntries(properties), `${pointer}/params`);
    params.write(values);
    fill(place, params.element);
  }
  return {
    element: el("div", {}, el("div", { class: "fields" }, labelled("distribution", menu), weight && weight.element), place),
    read: () => ({ weight: weight ? weight.read() : undefined, distribution: menu.value, params: params.read() }),
    write({ distribution = "normal", ...values }) {
      if (![...menu.options].some(({ value }) => value === distribution)) menu.append(el("option", {}, distribution)); // an alias
      menu.value = distribution;
      if (weight) weight.write(values.weight);
      showParams(values.params);
    },
  };
}

function distributionForm(distributions) {
  const components = list("mixture component", (index, count) => component(distributions, index, count));
  return {
    element: components.element,
    read() {
      const mixture = components.read();
      return mixture.length > 1 ? { mixture } : mixture[0];
    },
    write: (model) => components.write(model.mixture ?? [model]),
  };
}

function formulaForm() {
  const { name, prior, ...others } = spec.components.schemas.Model.properties.parameters.items.properties;
  // Rows are many, so they go without their descriptions.
  const properties = Object.fromEntries(Object.entries({ name, prior, ...others }).map(([key, { type }]) => [key, { type }]));
  const parameters = list("parameter", (index) => fields(properties, `/model/parameters/${index}`));
  const kinds = ["likelihood", "log_density", "density"];
  const text = editor({ label: "Formula", rows: 2, placeholder: "In Stan's notation" });
  const point = () => { text.element.dataset.pointer = `/model/${kind.value}`; };
  const kind = select(kinds, { name: "kind", onchange: point });
  return {
    element: el("div", { class: "formula" }, parameters.element, labelled("The formula is a", kind), text.element),
    read: () => ({ parameters: parameters.read(), [kind.value]: text.read() || undefined }),
    write(model) {
      parameters.write(model.parameters);
      kind.value = kinds.find((key) => key in model) ?? kinds[0];
      text.write(model[kind.value]);
      point();
    },
  };
}

function stanForm() {
  const text = editor({ label: "Stan program", pointer: "/model/stan", rows: 10, placeholder: "parameters { real x; }\nmodel { x ~ normal(0, 1); }" });
  return { element: text.element, read: () => ({ stan: text.read() }), write: (model) => text.write(model.stan) };
}

export function modelForm(distributions) {
  const forms = { distribution: distributionForm(distributions), formula: formulaForm(), stan: stanForm() };
  const choice = tabs("Form of the model", [["distribution", "Distribution"], ["formula", "Formula"], ["stan", "Stan program"]], show);
  function show() {
    for (const [name, form] of Object.entries(forms)) form.element.hidden = name !== choice.value;
  }
  return {
    element: el("div", {}, choice.element, Object.values(forms).map((form) => form.element)),
    read: () => forms[choice.value].read(),
    write(model = {}) {
      choice.value = "stan" in model ? "stan" : "parameters" in model ? "formula" : "distribution";
      for (const form of Object.values(forms)) form.write(model);
      show();
    },
  };
}
