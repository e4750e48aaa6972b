// What to do while there is no model.

import { link } from "./address.js";
import { fill, h, whenChanged } from "./dom.js";
import { count } from "./format.js";
import { status } from "./status.js";

export function welcome() {
  const url = new URL(".", location).href.replace(/\/$/, "");
  const progress = h("p");
  const element = h(
    "section.panel.welcome.stack",
    h("h2", "There is no model yet"),
    progress,
    h(
      "p",
      h("a", { href: link("classify") }, "Add chips"),
      ", or drop them anywhere on this page. ",
      "A folder that holds a folder for each class brings its labels. ",
      "Other chips go to the pool, and the model asks you for the labels that it needs most.",
    ),
    h(
      "details",
      h("summary.muted", "From a shell"),
      h("pre", `sarstream send FOLDER --url ${url}`),
    ),
  );
  const show = whenChanged((classes, pooled) =>
    fill(
      progress,
      [
        "The first appears once two classes have a chip each. ",
        "One class has chips. It needs a chip of a second class. ",
      ][classes] ?? "The first one is being learned. ",
      pooled > 0 &&
        h("a", { href: link("label") }, `Label the ${count(pooled, "chip")} in the pool.`),
    ),
  );
  const update = () => {
    element.hidden = status.version !== null;
    show(status.classes.size, status.pool.samples);
  };
  return { element, update };
}
