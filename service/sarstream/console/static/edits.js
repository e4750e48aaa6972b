// Relabel or delete one stored sample.

import { announce, change } from "./changes.js";
import { confirm } from "./dialogs.js";
import { h, named } from "./dom.js";

export const TRASH_NOTE = "Deleted samples stay in the trash for a week, so this can be undone.";

export async function relabel(id, label, objection) {
  const done = await change("PATCH", `samples/${id}`, { json: { label }, objection });
  announce([`Sample ${id} is now `, named(done.label)], done);
}

/** Resolves to whether the user went ahead. */
export const remove = (id) =>
  confirm({
    title: `Delete sample ${id}?`,
    body: h("p", TRASH_NOTE),
    verb: "Delete",
    danger: true,
    action: async () => (
      announce(`Deleted sample ${id}`, await change("DELETE", `samples/${id}`)),
      true
    ),
  });
