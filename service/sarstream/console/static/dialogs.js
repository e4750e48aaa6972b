// Modal dialogs.

import { button, form, h, oneAtATime } from "./dom.js";

/** Show a dialog, which is removed when it closes. */
export function modal(title, content, selector = "dialog") {
  const heading = h("h2", { id: `title-${performance.now()}` }, title);
  const attributes = { onclose: () => dialog.remove(), "aria-labelledby": heading.id };
  const dialog = h(selector, attributes, heading, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Ask before `action` runs. Resolves to its result, or to undefined if the user backs out. */
export function confirm({ title, body, verb, action, danger = false, selector }) {
  const cancel = button("Cancel", () => dialog.close(), "button", { autofocus: danger });
  const accept = h(danger ? "button.primary.danger" : "button.primary", verb);
  let result;
  // A request that was sent cannot be called back, so the dialog does not offer that.
  const setBusy = (isBusy) => {
    cancel.disabled = isBusy;
    accept.ariaDisabled = String(isBusy);
    dialog.closedBy = isBusy ? "none" : "closerequest";
  };
  const submit = oneAtATime(async () => {
    setBusy(true);
    result = await action().finally(() => setBusy(false));
    dialog.close();
  });
  const content = form("form.stack", submit, body, h("div.actions", cancel, accept));
  const dialog = modal(title, content, selector);
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(result)));
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
}
