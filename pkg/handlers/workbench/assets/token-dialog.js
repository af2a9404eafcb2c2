// Asking for a token, when the user wants to give one or the server refuses a call.

import { token } from "./api.js";
import { byId, fill } from "./dom.js";

export function tokenDialog() {
  const [dialog, text] = [byId("token"), byId("token-text")];
  function open(refused) {
    if (dialog.open) return;
    fill(byId("token-refusal"), refused && token.get() ? "The server does not know this token." : "");
    text.value = token.get();
    dialog.returnValue = "";
    dialog.showModal();
  }
  byId("open-token").addEventListener("click", () => open(false));
  addEventListener("unauthorized", () => open(true));
  dialog.addEventListener("close", () => {
    if (dialog.returnValue !== "use") return;
    token.set(text.value.trim());
    location.reload(); // nothing of another owner's stays on the page
  });
}
