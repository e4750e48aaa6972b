// How far the model disagrees with the labels from each source.

import { link } from "./address.js";
import { h, named } from "./dom.js";
import { number, percent } from "./format.js";

const TOO_OFTEN = 0.3; // The same as in deploy/alerts.yml.

export const disagrees = ({ disagreement }) => disagreement > TOO_OFTEN;

export function sourceBars(sources) {
  if (!sources.length)
    return h("p.muted", "A source is listed once 30 of its labels were checked.");
  const bar = (one) =>
    h(
      disagrees(one) ? "a.bad" : "a",
      { href: one.source && link("samples", { source: one.source }), "--share": one.disagreement },
      one.source ? named(one.source) : h("i.name", "No source"),
      h("span.bar"),
      h("span.figure", percent(one.disagreement)),
      h("span.figure", `of ${number(one.samples)}`),
    );
  return h("div.bars.scroll", sources.map(bar));
}
