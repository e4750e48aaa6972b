// One dropped chip: what the model says, why, and the means to confirm or correct it.

import { link } from "./address.js";
import { announce } from "./changes.js";
import { store } from "./chips.js";
import { chooser } from "./chooser.js";
import { fill, form, h, named, shortcuts, whenChanged } from "./dom.js";
import { percent } from "./format.js";
import { neighbourStrip, picture } from "./pictures.js";
import { readingFields } from "./reading.js";
import { saveLater, saveOf } from "./saves.js";
import { classOf, status } from "./status.js";

/**
 * Return { element, update }. `update` draws the chip as it is now, and keeps what is being typed.
 * `move(step)` focuses a neighbouring result, and `reread(reading)` sends refused chips again.
 */
export const resultRow = (chip, actions) => (chip.error ? refusedRow : answeredRow)(chip, actions);

function frame(selector, chip, move, keys) {
  const onkeydown = shortcuts({ ArrowDown: () => move(1), ArrowUp: () => move(-1), ...keys });
  return h(selector, {
    tabindex: 0,
    "aria-label": chip.name,
    onkeydown: (event) => event.target === event.currentTarget && onkeydown(event),
  });
}

function refusedRow(chip, { move, reread }) {
  const row = frame("article.panel.result.refused", chip, move, { Enter: () => move(1) });
  const reading = readingFields(chip.reading);
  const again = form(
    "form.toolbar",
    () => reread(reading.value()),
    reading.elements,
    h("button", "Try again"),
  );
  again.hidden = !/scale|band/i.test(chip.error);
  fill(row, h("span.badge.bad", "Refused"), h("div", origin(chip), h("p", chip.error)), again);
  return { element: row, update() {} };
}

function answeredRow(chip, { move }) {
  const row = frame("article.panel.result", chip, move);
  const decide = chooser(row, { choose, pass: () => move(1) });
  const nearest = neighbourStrip();
  const [image, headline, rebuilt] = [h("div"), h("div"), h("div")];
  const outcome = h("p.outcome", { role: "status" });
  const scores = h("div.scores", h("h4", "Top classes"), decide.options);
  const why = h(
    "div.why",
    rebuilt,
    h("div.nearest", h("h4", "Nearest training chips"), nearest.element),
  );
  fill(row, image, h("div.verdict", origin(chip), headline, decide.element, outcome), scores, why);

  function choose(choice) {
    const run = async () => {
      const done = await store(chip, choice);
      announce(describe(chip.stored, done.was), done);
    };
    saveLater(chip, { name: chip.name, label: choice.label, run });
    move(1);
  }

  const showImage = whenChanged((src, id) => fill(image, id ? picture(id) : ownPicture(chip, src)));
  const showHeadline = whenChanged((...data) => fill(headline, verdict(...data)));
  const showOutcome = whenChanged((...data) => fill(outcome, progress(...data)));
  const showRebuilt = whenChanged((...pair) => fill(rebuilt, reconstruction(...pair)));

  function update() {
    const { explanation, ...answer } = chip.prediction ?? {};
    const save = saveOf(chip);
    const label = save && !save.problem ? save.label : chip.stored?.label;
    const guess = answer.unknown ? undefined : answer.label;
    row.classList.toggle("unknown", Boolean(answer.unknown) && !label);
    scores.hidden = why.hidden = !explanation;
    showImage(explanation?.image, !explanation && chip.stored?.id);
    showHeadline(label, answer, answer.label && classOf(answer.label), status.version !== null);
    showOutcome(save && { label: save.label, failure: save.problem?.message }, chip.stored);
    showRebuilt(explanation?.seen, explanation?.reconstruction);
    nearest.show(explanation?.nearest ?? []);
    // After a correction failed, Confirm must not store the guess in its place.
    decide.show({
      labels: ranked(answer),
      guess: save?.problem ? undefined : guess,
      stored: label,
    });
  }
  return { element: row, update };
}

/** Until the service has read a chip, only a format that the browser knows can be shown. */
function ownPicture({ blob }, src = URL.createObjectURL(blob)) {
  const release = () => URL.revokeObjectURL(src);
  const onerror = ({ target }) => (release(), target.replaceWith(h("div.chip", "No picture yet")));
  return h("img.chip", { src, alt: "The chip", onload: release, onerror });
}

const ranked = ({ scores = {}, label }) =>
  Object.entries(scores).sort(
    ([a, p], [b, q]) => q - p || (b === label) - (a === label), // Objects put keys like "2" first.
  );

function origin({ path, index, reading: { scale, band } }) {
  const notes = [
    index !== null && `chip ${index}`,
    scale && `read as ${scale}`,
    band && `band ${band}`,
  ];
  const cut = path.lastIndexOf("/") + 1; // If space is short, the folders are cut off first.
  return h(
    "p.origin",
    h("bdi.path", named(path.slice(0, cut)), named(path.slice(cut))),
    notes.filter(Boolean).map((note) => h("span", `· ${note}`)),
  );
}

/** The headline is the user's label once there is one, and until then the model's answer. */
function verdict(given, { label, confidence, unknown, novelty, few_chips }, isAClass, hasModel) {
  if (!label)
    return h("h3", given ? named(given) : h("span.muted", hasModel ? "…" : "No model yet"));
  const lead = unknown ? "Closest to" : given && "The model says";
  const notes = [
    !unknown && h("span", `${percent(confidence)} confident`),
    h(
      "span",
      { title: "Above 1, a chip is unlike everything learned" },
      `novelty ${novelty.toFixed(2)}`,
    ),
  ];
  const caution = !isAClass ? "No longer a class" : few_chips && "Too few chips to rely on";
  return [
    h("h3", given ? named(given) : unknown ? h("span.badge.warn", "⚠ Unknown") : named(label)),
    h("p.detail", lead ? h("span", lead, " ", named(label)) : null, notes),
    caution ? h("p.caution", h("span.badge.warn", caution)) : null,
  ];
}

function progress(save, stored) {
  if (save?.failure) return h("span.bad", "Not saved as ", named(save.label), `. ${save.failure}`);
  if (save) return "Saving…";
  if (!stored) return null;
  const sample = h("a", { href: link("classify", { sample: stored.id }) }, `sample ${stored.id}`);
  return h("span.good", stored.label === null ? "✓ In the pool as " : "✓ Stored as ", sample);
}

function describe({ id, label }, was) {
  if (was === undefined) return [`Added sample ${id} as `, named(label)];
  if (was === label) return [`Sample ${id} is already stored as `, named(label)];
  return [`Relabelled sample ${id} from `, named(was), " to ", named(label)];
}

function reconstruction(seen, rebuilt) {
  if (!seen) return null;
  const figure = (src, caption) =>
    h("figure", h("img.chip", { src, alt: "" }), h("figcaption", caption));
  const first = status.preset.startsWith("sar") ? "As seen" : "Descriptor";
  return [
    h("h4", "Reconstruction"),
    h("div.strip", figure(seen, first), figure(rebuilt, "Rebuilt")),
  ];
}
