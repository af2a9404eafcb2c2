// What is shown of a job that has ended.

import { jobPath, json } from "./api.js";
import { el, fill, notice, reporting } from "./dom.js";
import { downloads } from "./downloads.js";
import { count, duration, located } from "./format.js";
import { plots } from "./plots.js";
import { chainsTable, figuresTable, labelsTable, summaryTable, tidyTable } from "./tables.js";

const part = (heading, ...children) => el("section", {}, el("h3", {}, heading), children);
const folded = (heading, ...children) => el("details", {}, el("summary", {}, heading), children);

function verdict({ request, result }) {
  const draws = result.chains.reduce((sum, chain) => sum + chain.draws, 0);
  const facts = ` ${count(draws)} draws${request.sampler ? ` by ${request.sampler.name}` : ""} in ${duration(result.timing.total_seconds)}, with seed ${request.seed}.`;
  return notice(result.converged ? "good" : "warn", el("strong", {}, result.converged ? "Converged." : "Not converged."), facts);
}

function study(job, signal) {
  const place = el("div", {});
  reporting(place, async () => fill(place, tidyTable(await json(`${jobPath(job.id)}/table`, { signal }))));
  return part("Results", place);
}

export function result(job, signal) {
  const { request, result, warnings, error } = job;
  const notices = [error && notice("bad", located(error)), warnings.map(({ message }) => notice("warn", message))];
  const asRun = folded("The request as it ran", el("pre", {}, JSON.stringify(request, null, 2)));
  if (!result) return [notices, asRun];
  const { summary, chains, optimum, rejection, abs, printed, labels, sizes, cells, per_step: steps } = result;
  const sampled = !optimum && chains.some(({ draws }) => draws > 0);
  return [
    sampled && verdict(job),
    notices,
    optimum && part("Optimum", figuresTable("Optimum", { ...optimum.values, "log density": optimum.log_density })),
    sampled && summary.length > 0 && part("Summary", summaryTable(summary)),
    labels && part("Indices of the data's labels", labelsTable(labels)),
    sampled && part("Plots", plots(job, signal)),
    rejection && part("Rejection", figuresTable("Rejection", rejection)),
    abs && part("Means", figuresTable("Means", abs.means)),
    (cells || steps) && study(job, signal),
    part("Download", downloads(job)),
    sampled && folded("Chains", chainsTable(chains)),
    sizes && folded("Sizes taken from the data", figuresTable("Sizes", sizes)),
    printed && folded("Printed by the program", el("pre", {}, printed)),
    asRun,
  ];
}
