// Data as text, as a file that is chosen or dropped, or as both.

import { button, el, fill } from "./dom.js";
import { editor } from "./editor.js";
import { examples } from "./examples.js";

export function dataForm() {
  const text = editor({ label: "Data", pointer: "/data", rows: 2, placeholder: 'JSON, such as {"N": 2, "y": [1, 0]}, or CSV' });
  const picker = el("input", { type: "file", hidden: true, onchange: () => attach(picker.files[0]) });
  const choose = button("Choose a file", () => picker.click());
  const caption = el("span", { class: "hint", role: "status" });
  const zone = el("div", { class: "drop" }, picker, choose, caption);
  const dropRows = el("input", { type: "checkbox", name: "missing" });
  const leniency = el("label", { class: "check hint" }, dropRows, "Leave out CSV rows that have a missing cell (missing=drop)");
  let file;

  function attach(chosen) {
    file = chosen;
    picker.value = "";
    // Left beside the file, an example's J or N would be taken for the file's.
    if (file && examples.some((example) => example.text === text.read())) text.write("");
    // With a file, a line of the data is one of the file's.
    text.element.dataset.pointer = file ? "/beside" : "/data";
    fill(caption, file
      ? [el("strong", {}, file.name), " ", button("Remove", () => { attach(); choose.focus(); }, { class: "link" }), el("br", {}), "The box below may add scalars, as JSON."]
      : "or drop CSV, .xlsx or JSON here");
  }

  // A file dropped beside the zone would otherwise replace the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") attach(event.dataTransfer.files[0]);
    });
  }

  return {
    element: el("div", {}, zone, text.element, leniency),
    read: () => ({ text: text.read(), file, query: dropRows.checked ? { missing: "drop" } : {} }),
    write(data) {
      text.write(data);
      dropRows.checked = false;
      attach();
    },
  };
}
