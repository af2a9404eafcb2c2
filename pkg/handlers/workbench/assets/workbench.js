// The workbench: a form, the job that the address names after its #, and the list of jobs.

import { byId, reporting } from "./dom.js";
import { jobHistory } from "./history.js";
import { jobView } from "./job-view.js";
import { requestForm } from "./request-form.js";
import { tokenDialog } from "./token-dialog.js";

const open = (id) => { location.hash = id; };

tokenDialog();
await reporting(byId("job"), async () => {
  const edit = await requestForm((job) => open(job.id));
  const listJobs = jobHistory();
  const showJob = jobView({ onChanged: listJobs, onDeleted: () => open(""), onEdit: edit });
  function route() {
    showJob(location.hash.slice(1));
    listJobs();
  }
  addEventListener("hashchange", () => {
    route();
    byId("job").focus({ preventScroll: true });
    byId("job").scrollIntoView();
  });
  route();
});
