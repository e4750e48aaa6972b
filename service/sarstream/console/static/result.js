// One dropped chip: what the model says, why, and the means to confirm or correct it.

import { picture } from "./api.js";
import { store } from "./chips.js";
import { fill, form, h, labelInput, named, shortcuts } from "./dom.js";
import { percent } from "./format.js";
import { openSample } from "./sample.js";

/** `move(step)` focuses a neighbouring result, and `changed()` follows each stored label. */
export function resultRow(chip, { move, changed, isRadar }) {
  const keys = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    j: () => move(1),
    k: () => move(-1),
  };
  const row = h("article.panel.result", {
    tabindex: 0,
    "aria-label": chip.name,
    onkeydown: shortcuts(keys),
  });
  if (chip.error) {
    row.classList.add("refused");
    return fill(
      row,
      h("span.badge.bad", "Not classified"),
      h("div", origin(chip), h("p", chip.error)),
    );
  }

  const { label, unknown, explanation } = chip.prediction;
  const ranked = Object.entries(chip.prediction.scores).sort(
    ([a, p], [b, q]) => q - p || (b === label) - (a === label), // Objects put keys like "2" first.
  );
  const outcome = h("p.outcome", { role: "status" });
  const input = labelInput({ placeholder: "Other label", "aria-label": "Other label" });
  let saving = Promise.resolve();

  function choose(chosen) {
    row.focus({ preventScroll: true });
    fill(outcome, "Saving…").className = "outcome";
    const attempt = saving.then(async () => {
      chip.stored = await store(chip, chosen);
      input.value = "";
      fill(outcome, "✓ ", describe(chip.stored)).className = "outcome good";
      scores.forEach(
        (button, i) => (button.ariaPressed = String(ranked[i][0] === chip.stored.label)),
      );
      changed();
    });
    saving = attempt.catch(
      (problem) => (fill(outcome, `Not saved. ${problem.message}`).className = "outcome bad"),
    );
    return attempt;
  }
  const chooseAndGoOn = (chosen) => {
    const attempt = choose(chosen);
    move(1);
    return attempt;
  };

  const scores = ranked.map(([name, share], i) =>
    h(
      "button.score",
      { onclick: () => choose(name), "--share": share, "aria-pressed": "false", tabindex: -1 },
      h("kbd", i + 1),
      named(name),
      h("span.figure", percent(share)),
    ),
  );
  ranked.forEach(([name], i) => (keys[i + 1] = () => chooseAndGoOn(name)));
  keys.l = () => input.focus();
  keys.Enter = unknown ? keys.l : keys[1];
  input.addEventListener("keydown", ({ key }) => key === "Escape" && row.focus());

  const confirm = h(
    unknown ? "button" : "button.primary",
    { type: "button", onclick: () => choose(label) },
    "Confirm",
  );
  const correct = form("form", () => chooseAndGoOn(input.value), input, h("button", "Set"));
  row.classList.toggle("unknown", unknown);
  return fill(
    row,
    h("img.chip", { src: explanation.image, alt: "The chip" }),
    h(
      "div.verdict",
      origin(chip),
      verdict(chip.prediction),
      h("div.decide", confirm, correct),
      outcome,
    ),
    h("div.scores", h("h4", "Top classes"), scores),
    h("div.why", reconstruction(explanation, isRadar), nearest(explanation)),
  );
}

function origin({ name, index, scale }) {
  const notes = [index !== null && `chip ${index}`, scale && `read as ${scale}`].filter(Boolean);
  const cut = name.lastIndexOf("/") + 1; // If space is short, the folders are cut off first.
  return h(
    "p.origin",
    h("bdi.path", named(name.slice(0, cut)), named(name.slice(cut))),
    notes.map((note) => h("span", `· ${note}`)),
  );
}

function verdict({ label, confidence, unknown, novelty }) {
  const measure = h(
    "span",
    { title: "Above 1, a chip is unlike everything learned" },
    `novelty ${novelty.toFixed(2)}`,
  );
  return unknown
    ? [
        h("h3", h("span.badge.warn", "⚠ Unknown")),
        h("p.detail", h("span", "Closest to"), named(label), h("span", "·"), measure),
      ]
    : [
        h("h3", named(label)),
        h("p.detail", h("span", `${percent(confidence)} confident ·`), measure),
      ];
}

function describe({ id, label, was }) {
  if (was === undefined) return [`Added as sample ${id}: `, named(label)];
  if (was === label) return [`Already stored as sample ${id}: `, named(label)];
  return [`Relabelled sample ${id} from `, named(was), " to ", named(label)];
}

function reconstruction({ seen, reconstruction }, isRadar) {
  const figure = (src, caption) =>
    h("figure", h("img.chip", { src, alt: "" }), h("figcaption", caption));
  const pair = [
    figure(seen, isRadar ? "As seen" : "Descriptor"),
    figure(reconstruction, "Rebuilt"),
  ];
  return seen && h("div", h("h4", "Reconstruction"), h("div.strip", pair));
}

function nearest({ nearest }) {
  const neighbour = ({ id, label, distance }) => {
    const caption = h("span.caption", named(label));
    const onchange = (sample) => fill(caption, sample ? named(sample.label) : "deleted");
    const title = `Sample ${id}, at a distance of ${distance.toPrecision(2)}`;
    return h(
      "button.bare",
      { title, onclick: () => openSample(id, onchange) },
      picture(id),
      caption,
    );
  };
  return h(
    "div.nearest",
    h("h4", "Nearest training chips"),
    h("div.strip", nearest.map(neighbour)),
  );
}
