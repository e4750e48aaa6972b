// The Label view: the pool's chips, one at a time, in the order in which they help the model most.

import { link } from "./address.js";
import { chooser } from "./chooser.js";
import { isUndoKey } from "./changes.js";
import { button, fill, h, keyHints, named, shortcuts, tell, tiles, whenChanged } from "./dom.js";
import { byName, count, number, percent } from "./format.js";
import { poolQueue } from "./pool.js";
import { classOf, status } from "./status.js";

const OFFERED = 12;
const RECENT = 20;
const KEYS = {
  Enter: "confirm",
  "A–Z": "type a label",
  "1–9": "pick a class",
  "→": "skip",
  "←": "undo",
};

export function labelView() {
  let chip, offered, stepsShown;

  const pool = poolQueue(draw, () => desk.querySelector("input").value !== "");
  const once = (action) => (event) => event.repeat || action();
  const arrows = shortcuts({ ArrowRight: once(pool.skip), ArrowLeft: once(pool.undo) });
  const desk = h("section.panel.desk", {
    tabindex: 0,
    "aria-label": "The chip to label",
    hidden: true,
  });
  const decide = chooser(desk, { choose: pool.label });
  const [pictures, about, headline, neighbours] = [h("div"), h("p.origin"), h("div"), h("div")];
  const [figures, last, nothing] = [h("dl.tiles"), h("span"), h("div.panel.empty")];
  const backToDesk = (action) => () => (desk.focus({ preventScroll: true }), action());
  const undo = button("Undo", backToDesk(pool.undo));
  const previous = h("div.toolbar.previous", { role: "status" }, last, undo);
  fill(
    desk,
    pictures,
    h(
      "div.stack.verdict",
      h("div", about, headline),
      h("div.choose", decide.element, button("Skip", backToDesk(pool.skip))),
      decide.options,
      neighbours,
    ),
  );
  const onkeydown = (event) =>
    isUndoKey(event) ? (event.preventDefault(), pool.undo()) : arrows(event);
  const element = h(
    "div.stack.label",
    { onkeydown, onfocus: () => desk.focus({ preventScroll: true }), tabindex: -1 },
    desk,
    nothing,
    h("div.under", keyHints(KEYS), previous),
    figures,
  );

  const showFigures = whenChanged((all) => fill(figures, tiles(all)));
  const showNothing = whenChanged((...data) => fill(nothing, whyNone(...data)));
  const showHeadline = whenChanged((label) =>
    fill(
      headline,
      label
        ? [
            h("h3", named(label)),
            h("p.detail", "A suggestion. It is stored only if you confirm it."),
          ]
        : [h("h3.muted", "No suggestion"), h("p.detail", "Type its class, or pick one.")],
    ),
  );
  const showLast = whenChanged((id, label) =>
    tell(
      last,
      id && (label ? [`Labelled sample ${id} as `, named(label)] : `Skipped sample ${id}`),
    ),
  );

  function draw() {
    const { activeElement } = document;
    const hadFocus = activeElement === document.body || element.contains(activeElement);
    const isAnother = chip !== pool.current();
    const wasTakenAway = isAnother && chip && stepsShown === pool.steps.length;
    if (wasTakenAway) decide.pause();
    [chip, stepsShown] = [pool.current(), pool.steps.length];
    [desk.hidden, nothing.hidden] = [!chip, Boolean(chip)];
    if (chip) show(isAnother);
    else showNothing(status.pool.samples, pool.state());
    if (isAnother && hadFocus) (chip ? desk : element).focus({ preventScroll: true });
    const step = pool.steps.at(-1);
    previous.hidden = !step;
    showLast(step?.chip.id, step?.label);
    showFigures(progress(pool.steps));
  }

  function show(isAnother) {
    const guess = chip.suggested && classOf(chip.suggested);
    if (isAnother) {
      const sample = h("a", { href: link("label", { sample: chip.id }) }, `Sample ${chip.id}`);
      fill(about, sample, chip.name && [h("span", "·"), named(chip.name)]);
      fill(pictures, chip.pictures);
      fill(neighbours, h("h4", "Nearest chips"), chip.strip.element);
    }
    chip.strip.show(chip.neighbours);
    neighbours.hidden = !chip.neighbours.length;
    showHeadline(guess);
    // The list only grows while the chip is shown, so a digit keeps its meaning.
    const likely = [guess, ...chip.neighbours.map(({ label }) => label), ...status.classes.keys()];
    const best = [...new Set(likely.filter(Boolean))].slice(0, OFFERED).sort(byName);
    offered = [...new Set([...(isAnother ? [] : offered), ...best])];
    decide.show({ chip, guess, labels: offered.map((label) => [label]) });
  }

  const open = () => element.focus({ preventScroll: true });
  return { element, open, update: () => (draw(), pool.update()) };
}

function whyNone(pooled, { isExhausted, failure }) {
  if (!pooled)
    return [
      h("h2", "The pool is empty"),
      h(
        "p",
        "Drop chips without labels on this page and choose Add all, or choose them under ",
        h("a", { href: link("classify") }, "Classify"),
        ".",
      ),
    ];
  if (failure) return h("p", failure);
  if (!isExhausted) return h("p", "Choosing the next chip…");
  return [
    h("h2", "No chip to label just now"),
    h(
      "p",
      "The pool's ",
      h("a", { href: link("samples", { role: "pool" }) }, count(pooled, "chip")),
      " were skipped, are with someone else, or are still being read.",
    ),
  ];
}

function progress(steps) {
  const judged = steps.filter(({ chip, label }) => label && chip.suggested).slice(-RECENT);
  const right = judged.filter(({ chip, label }) => classOf(label) === chip.suggested);
  const { check, accuracy } = status;
  return [
    ["Labelled", number(status.samples)],
    ["Classes", number(status.classes.size)],
    ["In the pool", number(status.pool.samples)],
    ["Inferred", number(status.pool.inferred)],
    ["Suggestions kept", judged.length ? `${right.length} of ${judged.length}` : "–"],
    check.samples
      ? ["Check accuracy", percent(check.accuracy)]
      : ["Running accuracy", percent(accuracy)],
  ];
}
