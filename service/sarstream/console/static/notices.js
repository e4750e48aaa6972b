// What every view must know: that the service is away, holds a version back, or lacks some labels.

import { link } from "./address.js";
import { button, fill, h, named, whenChanged } from "./dom.js";
import { count, percent } from "./format.js";
import { forAnalysts } from "./problems.js";
import { discard, failedSaves, retry, watchSaves } from "./saves.js";
import { disagrees } from "./sources.js";
import { status, watch } from "./status.js";

const banner = (tone, ...content) => h(`div.banner.${tone}`, content);

export function showNotices(host) {
  const [trouble, model, unsaved] = [h("div"), h("div"), h("div")];
  fill(host, trouble, model, unsaved);

  const showTrouble = whenChanged((text) => fill(trouble, text ? banner("bad", text) : null));
  const showModel = whenChanged((now) => fill(model, heldBack(now)));
  watch((problem) => {
    if (problem?.keys?.length)
      return showTrouble("This service needs a key. Choose Enter key, above.");
    if (problem) return showTrouble(`${problem.message} The page keeps trying.`);
    const { unreadable, error, held_back, version, sources } = status;
    const faults = [
      unreadable && `Version ${unreadable.version} cannot be read. ${unreadable.reason}`,
      error && `The learner failed: ${error}`,
    ];
    showTrouble(forAnalysts(faults.filter(Boolean).join(" ")));
    showModel(held_back && { ...held_back, serving: version, suspect: sources.find(disagrees) });
  });

  const showUnsaved = whenChanged(() => fill(unsaved, notSaved(failedSaves())));
  watchSaves(() => showUnsaved(failedSaves().map((s) => [s.name, s.label, s.problem.message])));
}

function heldBack(notice) {
  if (!notice) return null;
  const { version, reason, serving, suspect } = notice;
  const feed = suspect?.source && [
    " The model disagrees with ",
    `${percent(suspect.disagreement)} of the recent labels from `,
    h("a", { href: link("samples", { source: suspect.source }) }, h("bdi", suspect.source)),
    ".",
  ];
  return banner(
    "warn",
    h(
      "p",
      h("strong", `Version ${version} is held back, and version ${serving} is serving. `),
      reason,
      feed,
    ),
    h("a", { href: link("history") }, "Find the change to undo"),
  );
}

function notSaved(failed) {
  if (!failed.length) return null;
  const item = ({ name, label, problem }) =>
    h("li", named(name), label && [" as ", named(label)], `: ${problem.message}`);
  return banner(
    "bad",
    h(
      "details",
      h("summary", `${count(failed.length, "save")} failed`),
      h("ul.scroll", failed.map(item)),
    ),
    h(
      "div.toolbar",
      button("Retry", () => retry(failed)),
      button("Discard", () => discard(failed)),
    ),
  );
}
