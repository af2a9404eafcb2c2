// The files that a job's results can be saved as.

import { download, jobPath } from "./api.js";
import { button, el, fill, labelled, reporting, select } from "./dom.js";

function files({ request, result }) {
  if (result.abs) return [["Trials, CSV", "trials?format=csv", "trials.csv"]];
  if (!result.chains.length) return [["Results, CSV", "table?format=csv", "results.csv"]];
  const kept = ["warmup", "proposals", "momenta", "hot_chains", "swaps"].filter((kind) => request.keep?.[kind]);
  return [
    ["Draws, CSV for R's posterior", "draws?format=csv", "draws.csv"],
    ["Draws, CmdStan CSV for ArviZ", "draws?format=stan-csv", result.chains.length > 1 ? "chains.zip" : "chain.csv"],
    ["Draws, Arrow", "draws?format=arrow", "draws.arrows"],
    ["Draws, JSON", "draws?format=json", "draws.json"],
    ["Summary, CSV", "summary?format=csv", "summary.csv"],
    ...kept.map((kind) => [`Kept ${kind}, CSV`, `draws?format=csv&kind=${kind}`, `${kind}.csv`]),
  ];
}

export function downloads(job) {
  const offered = files(job);
  const menu = select(offered.map(([text], i) => [i, text]), { id: "file" });
  const status = el("div", { class: "hint", role: "status" });
  const save = () => reporting(status, async () => {
    const [, route, name] = offered[menu.value];
    fill(status, "Downloading…");
    await download(`${jobPath(job.id)}/${route}`, `${job.id}-${name}`);
    fill(status);
  });
  return [el("div", { class: "row" }, labelled("File", menu), button("Download", save, { id: "download" })), status];
}
