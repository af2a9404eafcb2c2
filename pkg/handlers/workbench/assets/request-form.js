// The form as a whole: examples, checking the model as it is written, running, and curl.

import { json, post } from "./api.js";
import { dataForm } from "./data-form.js";
import { byId, el, fill, latest, notice } from "./dom.js";
import { examples } from "./examples.js";
import { showProblem } from "./fields.js";
import { located } from "./format.js";
import { modelForm } from "./model-form.js";
import { optionsForm } from "./options-form.js";
import { samplerForm } from "./sampler-form.js";
import { curl, submit } from "./submission.js";

const typingPause = 400; // milliseconds

/** Sets the form up, and returns a function that fills it with an earlier job's request. */
export async function requestForm(onSubmitted) {
  const [{ distributions }, { samplers }] = await Promise.all([json("/v1/distributions"), json("/v1/samplers")]);
  const form = byId("request");
  const [model, data, sampler, options] = [modelForm(distributions), dataForm(), samplerForm(samplers), optionsForm()];
  const verdict = el("div", { id: "verdict", class: "hint", role: "status" });
  byId("model").append(model.element, verdict);
  byId("data").append(data.element);
  byId("sampler").append(sampler.element);
  byId("options").append(options.element);

  const read = () => ({ model: model.read(), sampler: sampler.read(), ...options.read() });

  function write(request) {
    model.write(request.model);
    sampler.write(request.sampler);
    options.write(request);
    refuse(null);
    check();
  }

  function writeWithData({ request, text }) {
    data.write(text);
    write(request);
  }

  const nextCheck = latest();
  async function check() {
    const signal = nextCheck();
    try {
      const checked = await post("/v1/models/check", { model: model.read() }, signal);
      showProblem(byId("model"), null);
      const needs = checked.data.map(({ name }, i) => [i ? ", " : " It needs the data ", el("code", {}, name)]);
      fill(verdict, el("span", { class: "good" }, "✓ The model is valid."), needs, checked.warnings.map(({ message }) => notice("warn", message)));
    } catch (problem) {
      if (!signal.aborted) fill(verdict, !showProblem(byId("model"), problem) && notice("bad", problem.message));
    }
  }

  function refuse(problem) {
    const field = showProblem(form, problem);
    fill(byId("refusal"), problem && notice("bad", field ? "The request was refused; the cause is marked above." : located(problem)));
    field?.scrollIntoView({ block: "center" });
    field?.querySelector("input, select, textarea").focus({ preventScroll: true });
  }

  let sending = false;
  async function run(event) {
    event.preventDefault();
    if (sending) return;
    byId("run").ariaBusy = sending = true;
    try {
      const job = await submit(read(), data.read());
      refuse(null);
      onSubmitted(job);
    } catch (problem) {
      refuse(problem);
    }
    byId("run").ariaBusy = sending = false;
  }

  async function copyCurl() {
    try {
      fill(byId("curl-text"), curl(read(), data.read()));
    } catch (problem) {
      return refuse(problem);
    }
    byId("curl").showModal();
    try {
      await navigator.clipboard.writeText(byId("curl-text").textContent);
      fill(byId("curl-status"), "Copied.");
    } catch { // browsers offer the clipboard only over HTTPS and on localhost
      getSelection().selectAllChildren(byId("curl-text"));
      fill(byId("curl-status"), "Press Ctrl+C to copy it.");
    }
  }

  let timer;
  byId("model").addEventListener("input", () => {
    // An example's name no longer fits once its model has changed.
    const { label } = form.elements;
    if (examples.some(({ request }) => request.label === label.value)) label.value = "";
    nextCheck();
    clearTimeout(timer);
    timer = setTimeout(check, typingPause);
  });
  form.addEventListener("submit", run);
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) run(event);
  });
  byId("show-curl").addEventListener("click", copyCurl);

  const menu = fill(byId("example"), el("option", { value: "", disabled: true }, "your own"), examples.map(({ request }, i) => el("option", { value: i }, request.label)));
  menu.addEventListener("change", () => writeWithData(examples[menu.value]));
  form.addEventListener("input", ({ target }) => {
    if (target !== menu) menu.value = "";
    fill(byId("refusal"));
  });

  // A draft outlives a reload and a visit to the reference, though its file does not.
  addEventListener("pagehide", () => sessionStorage.setItem("draft", JSON.stringify({ request: read(), text: data.read().text, example: menu.value })));
  const draft = JSON.parse(sessionStorage.getItem("draft")) ?? { ...examples[0], example: 0 };
  menu.value = draft.example;
  writeWithData(draft);

  return (request) => {
    menu.value = "";
    write(request);
    menu.focus();
  };
}
