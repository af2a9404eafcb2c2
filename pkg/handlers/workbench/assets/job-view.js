// One job, followed from its queue to its end.

import { call, ended, follow, jobPath } from "./api.js";
import { button, byId, el, fill, latest, notice, reporting } from "./dom.js";
import { count, title } from "./format.js";
import { result } from "./result.js";
import { liveTraces } from "./traces.js";

function progressView(signal) {
  const bar = el("progress", { "aria-label": "Progress" });
  const caption = el("p", { class: "hint" });
  const traces = liveTraces(signal);
  return {
    elements: [bar, caption, traces.element],
    update({ progress: { done, total }, preview }) {
      Object.assign(bar, { max: total, value: done });
      fill(caption, `${count(done)} of ${count(total)} transitions`);
      if (preview) traces.update(preview);
    },
  };
}

/** Returns a function that shows the job with an id, or none. */
export function jobView({ onChanged, onDeleted, onEdit }) {
  const next = latest();
  return async (id) => {
    const signal = next();
    if (!id) {
      fill(byId("job"), el("div", { class: "empty" }, el("h2", {}, "No job yet"), el("p", {}, "Pick an example or write a model, then press Run.")));
      return;
    }
    const [heading, state, actions] = [el("h2", {}), el("span", { role: "status" }), el("div", { class: "row" })];
    const [trouble, content] = [el("div", { role: "alert" }), el("div", {})];
    fill(byId("job"), el("header", {}, heading, state, actions), trouble, content);

    const cancel = () => reporting(trouble, () => call(`${jobPath(id)}/cancel`, { method: "POST" }));
    const remove = () => confirm("Delete this job and its draws?") && reporting(trouble, async () => {
      await call(jobPath(id), { method: "DELETE" });
      onDeleted();
    });

    function showState(job) {
      fill(heading, title(job));
      fill(state, job.state).className = `state ${job.state}`;
      // The button that has the focus is about to go.
      if (actions.contains(document.activeElement)) byId("job").focus();
      fill(actions, ended(job)
        ? [!job.request.abs && button("Edit a copy", () => onEdit(job.request), { title: "The data in the form stays as it is" }), button("Delete", remove)]
        : button("Cancel", cancel, { id: "cancel" }));
      onChanged();
    }

    await reporting(trouble, async () => {
      let progress;
      const lost = notice("warn", "The server is not answering. The job will show again when it does.");
      for await (const job of follow(id, signal, () => fill(trouble, lost))) {
        lost.remove();
        if (job.state !== state.textContent) showState(job);
        if (ended(job)) {
          fill(content, result(job, signal));
          continue;
        }
        if (!progress) fill(content, (progress = progressView(signal)).elements);
        progress.update(job);
      }
    });
  };
}
