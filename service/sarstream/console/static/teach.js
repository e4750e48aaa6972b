// Add many dropped chips at once, under their folders' names or into the pool.

import { go, link } from "./address.js";
import { announce } from "./changes.js";
import { addSome } from "./chips.js";
import { confirm } from "./dialogs.js";
import { choice, field, fill, h, labelInput, named } from "./dom.js";
import { count, number, ROLES } from "./format.js";
import { saveLater } from "./saves.js";
import { status } from "./status.js";

const foldersOf = (chip) => chip.path.split("/").slice(0, -1);

/** The depths at which the chips' folders differ, with their names. The likeliest classes first. */
export function folderLevels(chips) {
  const levels = [];
  for (const chip of chips)
    foldersOf(chip).forEach((name, depth) =>
      (levels[depth] ??= { depth, names: new Set() }).names.add(name),
    );
  return levels.filter(({ names }) => names.size > 1).sort((a, b) => b.names.size - a.names.size);
}

/** Ask for the chips' labels, and store them. `changed()` follows each batch. */
export async function teach(chips, changed) {
  const levels = folderLevels(chips);
  const examples = ({ depth, names }) => [
    depth,
    [...names].slice(0, 3).join(", ") + (names.size > 3 ? ", …" : ""),
  ];
  const level = choice(
    { ...Object.fromEntries(levels.map(examples)), none: "None" },
    { onchange: group },
  );
  level.value = levels[0]?.depth ?? "none";
  const role = choice({ train: ROLES.train, check: ROLES.check });
  const [rows, verb] = [h("div.groups.scroll", { oninput: tally }), h("span")];
  let inputs;

  const folderOf = (chip) => foldersOf(chip)[level.value] ?? "";
  const labelOf = (chip) => inputs.get(folderOf(chip)).value.trim();

  function group() {
    const groups = [...Map.groupBy(chips, folderOf)];
    const input = (value) => labelInput({ value, placeholder: "No label: to the pool" });
    inputs = new Map(groups.map(([folder]) => [folder, input(folder)]));
    const row = ([folder, members]) => {
      const places = new Set(members.map((chip) => foldersOf(chip).join("/") || chip.path));
      const size = h("span.figure.muted", count(members.length, "chip"));
      return h("label", named([...places].slice(0, 9).join(", ")), size, inputs.get(folder));
    };
    fill(rows, groups.map(row));
    tally();
  }

  function tally() {
    const labelled = chips.filter(labelOf).length;
    const parts = [
      labelled && `${number(labelled)} with labels`,
      labelled < chips.length && `${number(chips.length - labelled)} to the pool`,
    ];
    fill(verb, `Add ${parts.filter(Boolean).join(" and ")}`);
  }

  group();
  const body = [
    h("p.muted", "Check each label. Chips without one go to the pool, for the Label view."),
    rows,
    h(
      "div.toolbar",
      levels.length > 0 && field("Folders that name the classes", level),
      field("Labelled chips go to", role),
    ),
  ];
  const title = `Add ${count(chips.length, "chip")}`;
  if (await confirm({ title, body, verb, action: async () => true, selector: "dialog.wide" }))
    await addAll(chips, labelOf, role.value, changed);
}

/** If the service goes away meanwhile, a retry goes on with the chips that are left. */
function addAll(chips, labelOf, role, changed) {
  const operations = [];
  let left = chips;
  const setAdding = (some, isAdding) => (
    some.forEach((chip) => (chip.isAdding = isAdding)),
    changed()
  );

  async function run() {
    setAdding(left, true);
    try {
      while (left.length) {
        const done = await addSome(left, labelOf, role);
        operations.push(...done.operations);
        setAdding(done.chips, false);
        left = left.filter((chip) => chip.isAdding);
      }
    } finally {
      setAdding(left, false);
    }
    const stored = chips.filter((chip) => chip.stored && !chip.error);
    const refused = chips.length - stored.length;
    announce(
      `Stored ${count(stored.length, "chip")}${refused ? `. ${number(refused)} refused` : ""}`,
      { operations },
    );
    const isWatching =
      !document.querySelector("dialog[open]") && document.querySelector(".classify");
    if (isWatching && !refused && status.version === null && !chips.some(labelOf))
      go(link("label"));
  }
  return saveLater(chips, { name: count(chips.length, "dropped chip"), run });
}
