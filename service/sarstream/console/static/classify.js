// The Classify view: the dropped chips, a page at a time. They follow the model and the store.

import { samplesById } from "./api.js";
import { chipsOf, classifySome } from "./chips.js";
import { csv } from "./csv.js";
import { arrange, button, fill, h, keyHints, pager, save, toast } from "./dom.js";
import { count, number, range } from "./format.js";
import { dropZone } from "./intake.js";
import { asStored } from "./pictures.js";
import { resultRow } from "./result.js";
import { saveOf, watchSaves } from "./saves.js";
import { following, refresh, status } from "./status.js";
import { folderLevels, teach } from "./teach.js";
import { welcome } from "./welcome.js";

const PAGE = 20;
const LISTS = {
  All: (chips) => chips,
  "Least confident first": (chips) =>
    chips
      .filter((chip) => chip.prediction)
      .sort((a, b) => a.prediction.confidence - b.prediction.confidence),
  Unknown: (chips) => chips.filter((chip) => chip.prediction?.unknown && !chip.stored?.label),
  Refused: (chips) => chips.filter((chip) => chip.error),
};
const KEYS = {
  Enter: "confirm",
  "A–Z": "type a label",
  "1–5": "pick a class",
  "↑ ↓": "move",
  "Ctrl Z": "undo",
};
const COLUMNS = {
  file: (chip) => chip.path,
  chip: (chip) => chip.index,
  label: (chip) => chip.prediction?.label,
  confidence: (chip) => chip.prediction?.confidence,
  unknown: (chip) => chip.prediction?.unknown,
  novelty: (chip) => chip.prediction?.novelty,
  model_version: (chip) => chip.version,
  stored_label: (chip) => chip.stored?.label,
  sample_id: (chip) => chip.stored?.id,
  error: (chip) => chip.error,
  few_chips: (chip) => chip.prediction?.few_chips,
};

const isNew = (chip) => !chip.prediction && !chip.error && !chip.stored && !chip.isAdding;
const isBehind = (chip) => !chip.error && !chip.isAdding && chip.version !== status.version;
const isUnlabelled = (chip) =>
  !chip.error && !chip.stored?.label && !chip.isAdding && !saveOf(chip);

export function classifyView() {
  let chips = [],
    listed = [], // It keeps its order while the user works, although the answers change.
    page = 0,
    rounds = 0; // It counts what calls for another look at the chips, apart from the status.

  const start = welcome();
  const zone = dropZone(take);
  const summary = h("p.summary");
  const progress = h("progress", { "aria-label": "Chips done" });
  const shown = h(
    "select",
    { "aria-label": "Show", onchange: () => show(shown.value) },
    Object.keys(LISTS).map((name) => h("option", name)),
  );
  const addAll = button("", () => teach(chips.filter(isUnlabelled), draw));
  const list = h("div.stack");
  const pages = pager((step) => focus((page + step) * PAGE));
  const results = h(
    "section.stack",
    { hidden: true, "aria-label": "Results" },
    h(
      "div.toolbar",
      summary,
      progress,
      addAll,
      shown,
      button("Download CSV", download),
      button("Clear", clear),
    ),
    list,
    h("div.foot", keyHints(KEYS), pages.element),
  );
  const element = h("div.stack.classify", start.element, zone, results);

  const onPage = () => listed.slice(page * PAGE, (page + 1) * PAGE);
  const waiting = () => (status.version === null ? [] : chips.filter(isNew));

  function draw() {
    if (!element.isConnected) return;
    const rows = onPage().map(rowOf);
    arrange(
      list,
      rows.map((row) => row.element),
    );
    for (const row of rows) row.update();
    pages.show(
      page > 0,
      listed.length > (page + 1) * PAGE,
      range(page * PAGE, rows.length, listed.length),
    );
    const tally = ({ length }, what, tone) =>
      length > 0 && h(`span.badge.${tone}`, `${number(length)} ${what}`);
    fill(
      summary,
      h("strong", count(chips.length, "chip")),
      tally(LISTS.Unknown(chips), "unknown", "warn"),
      tally(LISTS.Refused(chips), "refused", "bad"),
      tally(
        chips.filter((chip) => saveOf(chip)?.problem),
        "not saved",
        "bad",
      ),
      tally(
        chips.filter((chip) => chip.stored?.label),
        "labelled",
        "good",
      ),
      tally(
        chips.filter((chip) => chip.stored?.label === null),
        "in the pool",
        "good",
      ),
    );
    const busy = waiting().length + chips.filter((chip) => chip.isAdding).length;
    Object.assign(progress, { value: 1 - busy / (chips.length || 1), hidden: !busy });
    const unlabelled = chips.filter(isUnlabelled);
    const hasFolders = folderLevels(unlabelled).length > 0;
    addAll.hidden = !unlabelled.length;
    addAll.textContent = hasFolders ? "Add with the folders’ labels…" : "Add all…";
    addAll.classList.toggle("primary", hasFolders);
    results.hidden = !chips.length;
  }

  function rowOf(chip) {
    const old = chip.row;
    if (old && old.error === chip.error) return old;
    const move = (step) => focus(listed.indexOf(chip) + step);
    chip.row = {
      ...resultRow(chip, { move, reread: (reading) => reread(chip, reading) }),
      error: chip.error,
    };
    if (old?.element.contains(document.activeElement)) queueMicrotask(() => move(0));
    return chip.row;
  }

  function show(name) {
    shown.value = name;
    [listed, page] = [LISTS[name](chips), 0];
    rounds += 1;
    return update();
  }

  /** Focus the row at a place in the list, on whichever page that is. */
  function focus(place) {
    if (!listed[place] || !element.isConnected) return;
    page = Math.floor(place / PAGE);
    update();
    listed[place].row.element.focus({ preventScroll: true });
    listed[place].row.element.scrollIntoView({ block: "nearest" });
  }

  async function take(files, reading) {
    const fresh = (await Promise.all(files.map((file) => chipsOf(file, reading)))).flat();
    chips = fresh.concat(chips);
    show("All");
    focus(0);
    if (status.version === null) await refresh(); // The first model may have just appeared.
    const usable = fresh.filter(isUnlabelled);
    if (status.version === null && usable.length) await teach(usable, draw);
  }

  /** Read a refused chip in another way, and with it all that were refused for the same cause. */
  async function reread(refused, reading) {
    const cause = (chip) => chip.error?.replace(/-?\d[\d.e+-]*/g, "");
    const again = async (chip) => {
      if (cause(chip) !== cause(refused)) return chip;
      if (chip.index === null) return chipsOf({ name: chip.path, file: chip.blob }, reading);
      return { ...chip, reading, error: undefined, row: undefined };
    };
    const place = chips.indexOf(refused);
    chips = (await Promise.all(chips.map(again))).flat();
    show("All");
    focus(place);
  }

  function clear() {
    chips = [];
    show("All");
    zone.querySelector(".primary").focus();
  }

  async function download() {
    const all = listed;
    let left = status.version === null ? [] : all.filter(isBehind);
    while (left.length) left = left.slice((await classifySome(left)).length);
    await lookUp(all, []);
    draw();
    const rows = all.map((chip) => Object.values(COLUMNS).map((cell) => cell(chip)));
    save(csv([Object.keys(COLUMNS), ...rows]), "predictions.csv");
  }

  // The page in view comes first, and others keep their answers until they are shown. A replica may
  // answer with an older version, so a chip that is still behind is asked again after each poll.
  const followModel = following(
    () => [
      status.version,
      page,
      rounds,
      [...onPage().filter(isBehind), ...waiting()].length > 0 && status.turn,
    ],
    async () => {
      const asked = new Set();
      while (status.version !== null) {
        const due = new Set([
          ...onPage().filter((chip) => isBehind(chip) && !asked.has(chip)),
          ...waiting(),
        ]);
        if (!due.size) return;
        const isFirstAnswer = waiting().length > 0;
        for (const chip of await classifySome([...due])) asked.add(chip);
        if (isFirstAnswer) listed = LISTS[shown.value](chips);
        draw();
      }
    },
    (problem) =>
      problem.status && toast(`Some chips wait to be classified. ${problem.message}`, "failed"),
  );
  const followStore = following(
    () => [status.operation, page, rounds],
    () => lookUp(chips, onPage()).then(draw),
  );

  function update() {
    start.update();
    draw();
    return Promise.all([followModel(), followStore()]);
  }

  watchSaves(draw);
  return { element, update };
}

/** Bring up to date what the store holds of `chips`, and the neighbours of those in view. */
async function lookUp(chips, inView) {
  const stored = chips.map((chip) => [chip, chip.stored ?? chip.deleted]).filter(([, was]) => was);
  const reasons = inView.map((chip) => chip.prediction?.explanation).filter(Boolean);
  const asked = [
    ...stored.map(([, sample]) => sample),
    ...reasons.flatMap(({ nearest }) => nearest),
  ];
  const samples = await samplesById(asked.map(({ id }) => id));
  for (const [chip, sample] of stored) {
    if (chip.stored && chip.stored !== sample) continue; // It was saved again meanwhile.
    chip.stored = samples.get(sample.id);
    chip.deleted = chip.stored ? undefined : sample; // An undo can bring it back.
  }
  for (const reason of reasons) reason.nearest = asStored(reason.nearest, samples);
}
