// A job's leave-one-out fit, alone or ranked against another job's.

import { jobPath, json, post } from "./api.js";
import { el, fill, labelled, latest, notice, reporting, select, table } from "./dom.js";
import { figure, moment, title } from "./format.js";

const columns = ["elpd_diff", "se_diff", "elpd_loo", "se_elpd_loo", "p_loo"];
const tenths = (value) => (typeof value === "number" ? value.toFixed(1) : figure(value));

function ranking(fits) {
  const shown = columns.filter((column) => column in fits[0]);
  const name = ({ job: id, label }) => title({ id, label });
  // WAIC is not shown, so neither is the warning about it.
  const warnings = (fit) => fit.warnings.filter(({ code }) => code !== "high_p_waic").map(({ message }) => notice("warn", `${name(fit)}: ${message}`));
  return [table("LOO", ["job", ...shown], fits.map((fit) => [name(fit), ...shown.map((column) => tenths(fit[column]))])), fits.map(warnings)];
}

export function loo(job, signal) {
  const rival = select([["", "no other job"]], { name: "rival", onchange: show });
  const place = el("div", {});
  const next = latest();
  function show() {
    const wanted = AbortSignal.any([signal, next()]);
    return reporting(place, async () => fill(place, ranking(rival.value
      ? (await post("/v1/comparisons", { jobs: [job.id, rival.value] }, wanted)).comparison
      : [{ ...await json(`${jobPath(job.id)}/loo`, { signal: wanted }), job: job.id, label: job.label }])));
  }

  reporting(place, async () => {
    const { jobs } = await json("/v1/jobs", { signal });
    const others = jobs.filter(({ id, state }) => id !== job.id && state === "succeeded");
    rival.append(...others.map((other) => el("option", { value: other.id }, `${title(other)}, ${moment(other.created_at)}`)));
    await show();
  });
  return [place, el("div", { class: "row" }, labelled("Compare with", rival))];
}
