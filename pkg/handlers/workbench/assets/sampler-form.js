// The choice of a sampler, and its settings as the server describes them.

import { el, fill, select } from "./dom.js";
import { fields } from "./fields.js";

export function samplerForm(samplers) {
  const menu = select([["", "chosen from the model"], ...samplers.map(({ name }) => name)], { name: "sampler", "aria-label": "Sampler", onchange: () => showSettings() });
  const description = el("p", { class: "hint" });
  const place = el("div", {});
  let settings;
  function showSettings(values) {
    const sampler = samplers.find(({ name }) => name === menu.value);
    const { name: _, ...properties } = sampler?.schema.properties ?? {};
    settings = fields(properties, "/sampler");
    settings.write(values);
    fill(description, sampler?.description);
    fill(place, sampler && el("details", { open: Object.keys(values ?? {}).length > 1 }, el("summary", {}, "Settings"), settings.element));
  }
  return {
    element: el("div", {}, menu, description, place),
    read: () => (menu.value ? { name: menu.value, ...settings.read() } : undefined),
    write(sampler = {}) {
      menu.value = sampler.name ?? "";
      showSettings(sampler);
    },
  };
}
