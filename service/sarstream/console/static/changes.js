// Every change to the service is sent from here, and is offered to be undone.

import { request } from "./api.js";
import { button, h, isTyping, toast } from "./dom.js";
import { count, number } from "./format.js";
import { Problem } from "./problems.js";
import { allSaved } from "./saves.js";
import { classOf, refresh } from "./status.js";

/**
 * Send a change. Resolves to its answer, with `operations`: the ids that undo it.
 *
 * The status is asked for first. A frozen service would carry out a request long after the user
 * gave up on it. And `objection()` can then say why the change is no longer what was meant.
 */
export async function change(method, path, { objection, ...options } = {}) {
  const trouble = await refresh();
  if (trouble) throw new Problem(0, { detail: `${trouble.message} Nothing was sent.` });
  const detail = objection?.();
  if (detail) throw new Problem(409, { detail });
  const { data, headers } = await request(method, path, options).catch((problem) => {
    if (!problem.status) problem.message += " The change may still take effect: see History.";
    throw problem;
  });
  refresh();
  return { ...data, operations: [headers.get("Sarstream-Operation")].filter(Boolean) };
}

/** An objection to bringing back a class that was renamed or deleted after the user picked it. */
export const unlessGone =
  (label, isNew = false) =>
  () =>
    !isNew && !classOf(label) && `${label} is no longer a class. Choose the label again.`;

/** Undo operations, the last one first. Resolves to the answers added up. */
export async function revert(operations) {
  const all = { changed: 0, skipped: 0, operations: [] };
  for (const id of operations.toReversed()) {
    const answer = await change("POST", `history/${id}/undo`);
    all.changed += answer.changed;
    all.skipped += answer.skipped;
    all.operations.push(...answer.operations);
  }
  return all;
}

export async function undo(operations) {
  const answer = await revert(operations);
  const skipped = `, but not for ${number(answer.skipped)} that changed again since`;
  const message = `Undone for ${count(answer.changed, "sample")}${answer.skipped ? skipped : ""}`;
  announce(message, answer, "Redo");
}

/** Say what a change did. `reverse` replaces the undoing of its operations. */
export function announce(message, { operations, reverse }, verb = "Undo") {
  reverse ??= operations.length > 0 && (() => undo(operations));
  toast([h("span", message), reverse && button(verb, reverse, `button.${verb.toLowerCase()}`)]);
}

export const isUndoKey = (event) =>
  (event.ctrlKey || event.metaKey) && event.key === "z" && !event.repeat && !isTyping(event);

addEventListener("keydown", async (event) => {
  if (!isUndoKey(event) || event.defaultPrevented || event.target.closest("dialog")) return;
  event.preventDefault();
  await allSaved();
  document.querySelector("#toasts .undo")?.click();
});
