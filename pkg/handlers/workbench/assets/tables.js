// The tables of a result.

import { el, fill, table } from "./dom.js";
import { count, figure, onScale } from "./format.js";

const mostRows = 100;

/** Shows the first rows, and a filter on their names if there are more. */
function longTable(name, headings, items, nameOf, cellsOf) {
  const place = el("div", {});
  function show(filter) {
    const matching = items.filter((item) => nameOf(item).includes(filter));
    fill(place, table(name, headings, matching.slice(0, mostRows).map(cellsOf)),
      matching.length > mostRows && el("p", { class: "hint" }, `The first ${mostRows} of ${count(matching.length)} rows.`));
  }
  show("");
  return [items.length > mostRows && el("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${name}`, oninput: ({ target }) => show(target.value.trim()) }), place];
}

const flagged = (text, poor) => (poor ? el("mark", { title: "Short of convergence" }, text) : text);
const ess = (value) => flagged(count(value), value !== null && value < 400);
const rhat = (value) => flagged(typeof value === "number" ? value.toFixed(3) : figure(value), value > 1.01);

export function summaryTable(summary) {
  const levels = Object.keys(summary[0].quantiles).sort((a, b) => a - b);
  const shown = [...new Set([levels[0], levels[levels.length >> 1], levels.at(-1)])];
  const headings = ["variable", "mean", "sd", ...shown.map((level) => `${+(100 * level).toPrecision(10)}%`), "MCSE", "bulk ESS", "tail ESS", "R-hat"];
  return longTable("Summary", headings, summary, (row) => row.variable, (row) => [
    row.variable,
    ...[row.mean, row.sd, ...shown.map((level) => row.quantiles[level])].map((value) => onScale(value, row.sd)),
    figure(row.mcse_mean, 2), ess(row.ess_bulk), ess(row.ess_tail), rhat(row.rhat),
  ]);
}

/** Shows the figures that any chain has. */
export function chainsTable(chains) {
  const columns = Object.keys(Object.assign({}, ...chains.slice(0, mostRows))).filter((name) => chains.some((chain) => typeof chain[name] === "number"));
  return longTable("Chains", ["chain", ...columns.map((name) => name.replaceAll("_", " "))], [...chains.entries()], ([i]) => `${i + 1}`,
    ([i, chain]) => [i + 1, ...columns.map((name) => figure(chain[name]))]);
}

// A seed is of use only with all its digits.
const exactIfWhole = (value) => (Number.isSafeInteger(value) ? String(value) : figure(value, 4));

export const tidyTable = ({ columns, rows }) => longTable("Results", columns, rows, (row) => row.join(" "), (row) => row.map(exactIfWhole));

export const figuresTable = (name, figures) => table(name, ["name", "value"], Object.entries(figures).map(([key, value]) => [key, figure(value, 6)]));

export function labelsTable(labels) {
  const rows = Object.entries(labels).flatMap(([name, levels]) => levels.map((level, i) => [name, i + 1, level]));
  return longTable("Labels", ["data", "index", "label"], rows, (row) => row.join(" "), (row) => row);
}
