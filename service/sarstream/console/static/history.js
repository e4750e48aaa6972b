// The History view: what was done, undo, and the trash. The address holds `kind` and `before`.

import { go, link } from "./address.js";
import { get } from "./api.js";
import { change, undo } from "./changes.js";
import { worded } from "./conditions.js";
import { confirm } from "./dialogs.js";
import { button, choice, field, fill, h, keyed, named, pager, panel, toast } from "./dom.js";
import { count, moment, number, recent } from "./format.js";
import { following, status } from "./status.js";

const PAGE = 50;
const NAMED_CLASSES = 4;
const KINDS = {
  "": "All changes",
  add: "Additions",
  relabel: "Relabels",
  merge: "Merges",
  delete: "Deletes",
  undo: "Undos",
  erase: "Erasures",
  pin: "Pins",
  unpin: "Unpins",
  rebuild: "Rebuilds",
};

export function historyView() {
  let query, found, trash;

  const kind = choice(KINDS, { onchange: () => go(link("history", { kind: kind.value })) });
  const [list, nothing, trashNote] = [h("ul.operations"), h("p.empty"), h("p")];
  const showRows = keyed(
    list,
    (id) => row(found.operations.find((operation) => operation.id === id)),
    (item, isUndone) => item.classList.toggle("undone", isUndone),
  );
  const pages = pager(
    (step) => go(link("history", { ...query, before: step > 0 ? found.next : null })),
    "Newest",
  );
  const trashActions = h(
    "div.toolbar",
    h("a", { href: link("history", { kind: "delete" }) }, "Show the deletes"),
    button("Empty the trash…", () => emptyTrash(trash.samples), "button.danger"),
  );
  const element = h(
    "div.history",
    panel(
      "History",
      "Every change to the samples and the model, newest first.",
      h("div.toolbar", field("Show", kind)),
      list,
      nothing,
      pages.element,
    ),
    panel("Trash", "To bring samples back, undo their delete.", trashNote, trashActions),
  );

  async function load() {
    let undos;
    [found, undos, trash] = await Promise.all([
      get("history", { kind: query.kind, cursor: query.before, limit: PAGE }),
      get("history", { kind: "undo", limit: 1000 }),
      get("trash"),
    ]);
    const undone = new Set();
    for (const { id, details } of undos.operations)
      if (!undone.has(id)) undone.add(details.operation);
    showRows(new Map(found.operations.map(({ id }) => [id, undone.has(id)])));
    fill(nothing, "Nothing here yet.").hidden = found.operations.length > 0;
    pages.show(Boolean(query.before), found.next !== null);
    const expiry = `. The first will be erased on ${trash.expires && moment(trash.expires)}.`;
    fill(
      trashNote,
      trash.samples ? [h("strong", count(trash.samples, "sample")), expiry] : "It is empty.",
    );
    trashActions.hidden = !trash.samples;
  }

  function open(now) {
    query = now;
    kind.value = query.kind ?? "";
  }

  const update = following(
    () => [status.operation, query],
    load,
    (problem) => problem.isRefusal && (fill(list), (fill(nothing, problem.message).hidden = false)),
  );
  return { element, open, update };
}

function row(operation) {
  const { id, kind, time, key, count: samples, details } = operation;
  const ask = () =>
    confirm({
      title: `Undo change ${id}?`,
      body: [
        describe(operation),
        h("p.muted", "Samples that have changed again since are left alone."),
      ],
      verb: "Undo",
      action: () => undo([id]),
    });
  const isReversible = samples > 0 && kind !== "erase" && !details.erase;
  return h(
    "li",
    h("span.figure.muted", `#${id}`),
    describe(operation),
    h("span.muted", { title: moment(time) }, recent(time), key && ` · ${key} key`),
    h("span.badge.warn", "undone"),
    isReversible && button("Undo", ask, "button", { "aria-label": `Undo change ${id}` }),
  );
}

function describe({ kind, count: size, conditions, details }) {
  const samples = count(size, "sample");
  const words = {
    add: () => [`Added ${samples}`, classesOf(details.classes ?? {})],
    relabel: () => [`Relabelled ${samples} as `, named(details.label)],
    merge: () => [`Merged ${samples} into `, named(details.label)],
    delete: () => `${details.erase ? "Erased" : "Deleted"} ${samples}`,
    undo: () => `Undid change ${details.operation} for ${samples}`,
    erase: () => `Erased ${samples} from the trash`,
    pin: () => `Pinned version ${details.version}`,
    unpin: () => `Unpinned version ${details.version}`,
    rebuild: () => `Rebuilt the model with the preset ${details.preset}`,
  };
  const which = worded(conditions).map(([caption, value], i) => [
    i > 0 && " · ",
    caption,
    ": ",
    value,
  ]);
  return h("div.what", h("p", words[kind]?.() ?? kind), h("p.muted", which));
}

function classesOf(sizes) {
  const all = Object.entries(sizes);
  if (all.length > NAMED_CLASSES) return ` of ${all.length} classes`;
  return all.map(([label, size], i) => [
    i ? ", " : ": ",
    all.length > 1 && `${number(size)} `,
    named(label),
  ]);
}

const emptyTrash = (samples) =>
  confirm({
    title: "Empty the trash?",
    body: h("p", `This erases the files of ${count(samples, "sample")}. It cannot be undone.`),
    verb: "Erase",
    danger: true,
    action: async () => {
      const now = (await get("trash")).samples;
      const objection = () =>
        now > samples &&
        "More samples were deleted meanwhile, so nothing was erased. Cancel, and look again.";
      toast(`Erased ${count((await change("DELETE", "trash", { objection })).changed, "sample")}`);
    },
  });
