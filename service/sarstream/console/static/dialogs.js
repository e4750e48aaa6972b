// Modal dialogs.

import { form, h } from "./dom.js";

/** Show a dialog until it closes. `content(close)` gives its children. Resolves to close's value. */
export function modal(title, content, selector = "dialog") {
  return new Promise((resolve) => {
    let result;
    const close = (value) => {
      result = value;
      dialog.close();
    };
    const onclose = () => {
      dialog.remove();
      resolve(result);
    };
    const dialog = h(selector, { onclose, "aria-label": title }, h("h2", title), content(close));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** Ask before `action` runs. Resolves to its result, or to undefined if the user backs out. */
export function confirm({ title, body, verb, action, danger = false }) {
  return modal(title, (close) => {
    const cancel = h(
      "button",
      { type: "button", onclick: () => close(), autofocus: danger },
      "Cancel",
    );
    const button = h(danger ? "button.primary.danger" : "button.primary", verb);
    const submit = async () => {
      if (button.ariaDisabled) return;
      button.ariaDisabled = "true";
      close(await action().finally(() => (button.ariaDisabled = null)));
    };
    return form("form.stack", submit, body, h("div.actions", cancel, button));
  });
}
