// A sample in the gallery.

import { openSample } from "./address.js";
import { unlessGone } from "./changes.js";
import { button, fill, h, named, shortcuts, whenChanged } from "./dom.js";
import { relabel, remove } from "./edits.js";
import { picture } from "./pictures.js";
import { classOf } from "./status.js";

const SUSPECT = 0.5; // Above this, another class's samples are nearer than its own.

/** Return an element with the method `show(sample)`. */
export function sampleCard(id) {
  let suggested;
  const caption = h("span.caption");
  const open = button([picture(id), caption], () => openSample(id), "button.bare");
  const suggestion = button("", accept, "button.suggestion");
  const keys = { a: () => suggestion.click(), Delete: () => remove(id) };
  const card = h("li.card", { onkeydown: shortcuts(keys) }, open, suggestion);

  async function accept() {
    open.focus();
    if (suggested) await relabel(id, suggested, unlessGone(suggested));
  }

  const draw = whenChanged((label, role, other) => {
    const number = h("span.muted", role === "check" ? `check #${id}` : `#${id}`);
    fill(caption, label === null ? h("i", "no label") : named(label), number);
    fill(suggestion, other && [h("span", "Change to"), named(other)]).hidden = !other;
    card.classList.toggle("doubted", Boolean(other));
  });
  card.show = (sample) => {
    suggested = sample.suspicion > SUSPECT && classOf(sample.suggested);
    draw(sample.label, sample.role, suggested);
  };
  return card;
}
