// The frame: the choice of view, the header, and error messages about the service.
// A view is { element, open?(query), update(status) }, and lasts as long as the page.

import { askForKey, forgetKey, storedKey } from "./api.js";
import { classifyView } from "./classify.js";
import { arrange, fill, h, whenChanged } from "./dom.js";
import { count, number } from "./format.js";
import { modelView } from "./model.js";
import { samplesView } from "./samples.js";
import { poll, refresh, watch } from "./status.js";

const $ = (selector) => document.querySelector(selector);
const views = new Map([
  ["classify", classifyView()],
  ["samples", samplesView()],
  ["model", modelView()],
]);
let view, known, isLocked;

function route() {
  const [asked, query] = location.hash.slice(1).split("?");
  const name = views.has(asked) ? asked : "classify";
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.text} · sarstream`;
  }
  if (!known) return;
  view = views.get(name);
  arrange($("main"), [view.element]);
  view.open?.(new URLSearchParams(query));
  view.update(known);
}

const showState = whenChanged((text, tone) => fill($("#state"), h(`span.dot.${tone}`), text));
const showLabels = whenChanged((all) =>
  fill(
    $("#labels"),
    all.map((value) => h("option", { value })),
  ),
);
const showTrouble = whenChanged((text) => (fill($("#trouble"), text).hidden = !text));
const showKey = whenChanged((text) => (fill($("#key"), text).hidden = !text));

function show({ preset, version, pinned, samples, pending, classes, error, unreadable }) {
  const parts = [
    preset,
    version === null ? "no model yet" : `version ${version}${pinned ? " (pinned)" : ""}`,
    count(samples, "sample"),
    pending && classes.size > 1 && `learning ${number(pending)}`,
  ];
  showState(
    parts.filter(Boolean).join(" · "),
    pinned || error || unreadable || version === null ? "warn" : "good",
  );
  showLabels([...classes.keys()]);
  const troubles = [
    unreadable && `Version ${unreadable.version} cannot be read. ${unreadable.reason}`,
    error && `The learner failed: ${error}`,
  ];
  showTrouble(troubles.filter(Boolean).join(" "));
}

async function unlock() {
  if (await askForKey()) await refresh();
}

watch((status, problem) => {
  const wasLocked = isLocked;
  isLocked = problem?.status === 401;
  showKey(isLocked ? "Enter key" : storedKey() && "Forget key");
  if (problem) {
    showState(isLocked ? "locked" : "not connected", "bad");
    showTrouble(isLocked ? "This service needs a key. Choose Enter key, above." : problem.message);
    if (isLocked && !wasLocked) unlock();
    return;
  }
  show((known = status));
  if (view) view.update(status);
  else route();
});

$("#key").addEventListener("click", () => {
  if (isLocked) return unlock();
  forgetKey();
  location.reload();
});
addEventListener("hashchange", route);
route();
poll();
