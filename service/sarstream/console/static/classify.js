// The Classify view: take files, and list the results a page at a time.

import { chipsOf, classifySome, isWaiting } from "./chips.js";
import { csv } from "./csv.js";
import { arrange, choice, field, fill, h, pager, reporting, save } from "./dom.js";
import { droppedFiles, plain } from "./drop.js";
import { count, number, range } from "./format.js";
import { resultRow } from "./result.js";
import { refresh } from "./status.js";
import { welcome } from "./welcome.js";

const PAGE = 20;
const SCALES = {
  "": "As the file says",
  amplitude: "Amplitude",
  intensity: "Intensity",
  db: "Decibels",
};
const LISTS = {
  All: (chips) => chips.filter((chip) => !isWaiting(chip)),
  "Least confident first": (chips) =>
    chips
      .filter((chip) => chip.prediction)
      .sort((a, b) => a.prediction.confidence - b.prediction.confidence),
  Unknown: (chips) => chips.filter((chip) => chip.prediction?.unknown),
  "Not classified": (chips) => chips.filter((chip) => chip.error),
};
const KEYS = [
  ["Enter", "confirm"],
  ["1–5", "choose a class"],
  ["L", "type a label"],
  ["↑ ↓", "move"],
];

export function classifyView() {
  let chips = [],
    page = 0,
    isBusy = false,
    isRadar = true;

  const start = welcome();
  const scale = choice(SCALES);
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: picked });
  const choose = h("button.primary", { onclick: () => picker.click() }, "Choose files");
  const zone = h(
    "section.dropzone",
    h(
      "div",
      h("h2", "Drop chips or folders here"),
      h("p.muted", "JPEG, PNG, TIFF, BMP, .npy and its stacks, MATLAB, Phoenix or SICD"),
    ),
    h("div.toolbar", field("Pixel scale", scale), choose, picker),
  );
  const summary = h("p.summary");
  const progress = h("progress", { "aria-label": "Chips classified" });
  const shown = h(
    "select",
    { "aria-label": "Show", onchange: () => turnTo(0) },
    Object.keys(LISTS).map((name) => h("option", name)),
  );
  const retry = h(
    "button",
    {
      onclick: tryAgain,
      title: "Send the chips that were not classified again, with the pixel scale chosen above",
    },
    "Try again",
  );
  const csvButton = h("button", { onclick: download }, "Download CSV");
  const list = h("div.stack");
  const pages = pager((step) => turnTo(page + step)[0].focus());
  const results = h(
    "section.stack",
    { hidden: true, "aria-label": "Results" },
    h(
      "div.toolbar",
      summary,
      progress,
      retry,
      shown,
      csvButton,
      h("button", { onclick: clear }, "Clear"),
    ),
    list,
    h(
      "div.foot",
      h(
        "p.keys",
        KEYS.map(([key, does]) => h("span", h("kbd", key), does)),
      ),
      pages.element,
    ),
  );
  const element = h("div.stack.classify", start.element, zone, results);

  const listed = () => LISTS[shown.value](chips);

  function draw() {
    const all = listed();
    page = Math.max(0, Math.min(page, Math.ceil(all.length / PAGE) - 1));
    const rows = all.slice(page * PAGE, (page + 1) * PAGE).map(rowOf);
    arrange(list, rows);
    pages.show(page, all.length > (page + 1) * PAGE, range(page * PAGE, rows.length, all.length));
    const [unknown, refused] = [LISTS.Unknown(chips).length, LISTS["Not classified"](chips).length];
    const tally = (n, what, tone) => n > 0 && h(`span.badge.${tone}`, `${number(n)} ${what}`);
    fill(
      summary,
      h("strong", count(chips.length, "chip")),
      tally(unknown, "unknown", "warn"),
      tally(refused, "not classified", "bad"),
      tally(chips.filter((chip) => chip.stored).length, "labelled", "good"),
    );
    progress.value = LISTS.All(chips).length / (chips.length || 1);
    progress.hidden = !chips.some(isWaiting);
    csvButton.disabled = !progress.hidden;
    retry.hidden = !refused;
    results.hidden = !chips.length;
    return rows;
  }

  function rowOf(chip) {
    const changed = () => (draw(), refresh());
    return (chip.row ??= resultRow(chip, { move: (step) => focus(chip, step), changed, isRadar }));
  }

  function turnTo(wanted) {
    page = wanted;
    return draw();
  }

  /** Focus the chip's row, or the one `step` rows from it, on whichever page that is. */
  function focus(chip, step = 0) {
    const all = listed();
    const place = all.indexOf(chip) + step;
    if (!all[place]) return;
    const row = turnTo(Math.floor(place / PAGE))[place % PAGE];
    row.focus({ preventScroll: true });
    row.scrollIntoView({ block: "nearest" });
  }

  async function take(files) {
    const fresh = (await Promise.all(files.map((file) => chipsOf(file, scale.value)))).flat();
    chips = fresh.concat(chips);
    shown.value = "All";
    turnTo(0);
    await work(fresh[0]);
  }

  async function work(first) {
    if (isBusy) return;
    isBusy = true;
    while (chips.some(isWaiting)) {
      await classifySome(chips);
      draw();
      if (first && !document.activeElement.closest("input, dialog")) focus(first);
      first = undefined;
    }
    isBusy = false;
  }

  function picked() {
    const files = [...picker.files].map(plain);
    picker.value = "";
    return take(files);
  }

  function tryAgain() {
    const refused = LISTS["Not classified"](chips);
    for (const chip of refused) Object.assign(chip, { error: null, row: null, scale: scale.value });
    shown.value = "All";
    draw();
    return work();
  }

  function clear() {
    chips = [];
    draw();
    choose.focus();
  }

  function download() {
    const header =
      "file chip label confidence unknown novelty model_version stored_label sample_id error";
    const rows = listed().map(({ name, index, prediction: p, version, stored, error }) => [
      name,
      index,
      p?.label,
      p?.confidence,
      p?.unknown,
      p?.novelty,
      version,
      stored?.label,
      stored?.id,
      error,
    ]);
    save(csv([header.split(" "), ...rows]), "predictions.csv");
  }

  // The whole page accepts a drop. Otherwise a drop beside the zone would open the file.
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener(
    "drop",
    reporting(async (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      zone.classList.remove("over");
      location.hash = "classify";
      await take(await droppedFiles(event.dataTransfer));
    }),
  );

  function update(status) {
    start.update(status);
    zone.hidden = status.version === null;
    isRadar = status.preset.startsWith("sar");
  }

  return { element, update };
}
