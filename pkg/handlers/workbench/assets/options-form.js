// The other fields of a request, as the server describes them.

import { el } from "./dom.js";
import { fields } from "./fields.js";
import { spec } from "./schema.js";

const common = ["chains", "warmup", "draws", "thin", "seed", "label"];
// The first three have forms of their own. An abs experiment is not a model to sample.
const elsewhere = ["model", "data", "sampler", "abs"];

export function optionsForm() {
  const { properties } = spec.components.schemas.JobRequest;
  const rare = Object.entries(properties).filter(([name, schema]) => !common.includes(name) && !elsewhere.includes(name) && !schema.readOnly);
  const first = fields(Object.fromEntries(common.map((name) => [name, { ...properties[name], description: undefined }])), "");
  const more = fields(Object.fromEntries(rare), "");
  const summary = el("summary", {});
  const folded = el("details", { oninput: nameGiven }, summary, more.element);
  // What is set must show while the fields are folded away.
  function nameGiven() {
    const given = rare.map(([name]) => name).filter((_, i) => [...more.element.children[i].querySelectorAll("input, select")].some(({ value }) => value));
    summary.textContent = given.length ? `More options (set: ${given.join(", ")})` : "More options";
  }
  first.element.classList.add("compact");
  return {
    element: el("div", {}, first.element, folded),
    read: () => ({ ...first.read(), ...more.read() }),
    write(request) {
      first.write(request);
      more.write(request);
      nameGiven();
    },
  };
}
