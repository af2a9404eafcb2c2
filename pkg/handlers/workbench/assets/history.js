// The caller's jobs, newest first.

import { json } from "./api.js";
import { button, byId, el, fill, latest, reporting } from "./dom.js";
import { moment, title } from "./format.js";

const pageSize = 10;

const entry = (job) => el("li", {}, el("a", { href: `#${job.id}`, "aria-current": location.hash === `#${job.id}` && "true" },
  el("span", { class: "name" }, title(job)),
  el("time", { class: "hint", datetime: job.created_at }, moment(job.created_at)),
  el("span", { class: `state ${job.state}` }, job.state)));

/** Returns a function that lists the jobs afresh. */
export function jobHistory() {
  const place = el("div", {});
  byId("history").append(place);
  const next = latest();
  const show = (newer, cursor) => reporting(place, async () => {
    const page = await json(`/v1/jobs?${new URLSearchParams({ limit: pageSize, ...cursor && { cursor } })}`, { signal: next() });
    const jobs = [...newer, ...page.jobs];
    fill(place, jobs.length ? el("ul", {}, jobs.map(entry)) : el("p", { class: "hint" }, "The jobs that you run are listed here."),
      page.next && button("Older jobs", () => show(jobs, page.next), { class: "link" }));
    if (cursor) place.querySelectorAll("a")[newer.length]?.focus();
  });
  return () => show([]);
}
