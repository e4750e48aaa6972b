// The confusion matrix. Only cells that hold a count exist, so that 256 classes stay cheap.

import { link } from "./address.js";
import { h, named } from "./dom.js";
import { byName, count, number } from "./format.js";

const MAX_NAMED = 24; // With more classes, there is no room for names and counts.
const MISTAKES = 5;

export function confusionMatrix(outcomes) {
  if (!outcomes.length)
    return h("p.empty", "It fills once 30 labelled chips have arrived after the first model.");
  const labels = [...new Set(outcomes.flatMap(({ label, predicted }) => [label, predicted]))].sort(
    byName,
  );
  const totals = new Map();
  for (const outcome of outcomes)
    totals.set(outcome.label, (totals.get(outcome.label) ?? 0) + outcome.count);
  const isNamed = labels.length <= MAX_NAMED;

  const cell = ({ label, predicted, count: n }) => {
    const share = n / totals.get(label);
    const attributes = {
      title: `${count(n, "sample")} of \u2068${label}\u2069 taken for \u2068${predicted}\u2069`,
      href: link("samples", { label, predicted }),
      "--row": labels.indexOf(label) + 1,
      "--column": labels.indexOf(predicted) + 1,
      "--share": share,
    };
    return h(
      `a.${label === predicted ? "right" : "wrong"}.${share > 0.6 ? "strong" : "weak"}`,
      attributes,
      isNamed && n,
    );
  };
  const matrix = h(
    isNamed ? "div.matrix" : "div.matrix.dense",
    {
      "--n": labels.length,
      role: "group",
      "aria-label": `Confusion matrix of ${labels.length} classes`,
    },
    isNamed && [
      h(
        "div.rows",
        labels.map((label) => h("span", named(label))),
      ),
      h(
        "div.columns",
        labels.map((label) => h("span", named(label))),
      ),
    ],
    h("div.cells", outcomes.map(cell)),
  );
  return [matrix, mistakes(outcomes)];
}

function mistakes(outcomes) {
  const wrong = outcomes
    .filter(({ label, predicted }) => label !== predicted)
    .sort((a, b) => b.count - a.count);
  const item = ({ label, predicted, count: n }) =>
    h(
      "a",
      { href: link("samples", { label, predicted }) },
      h("span.figure", number(n)),
      named(label),
      h("span.muted", "taken for"),
      named(predicted),
    );
  return wrong.length
    ? h("div", h("h4", "Commonest mistakes"), h("div.mistakes", wrong.slice(0, MISTAKES).map(item)))
    : h("p.muted", "No mistakes.");
}
