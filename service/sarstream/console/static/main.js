// The frame: the header, and the view and the sample that the address names.
// A view is { element, open?(query), update() }, and lasts as long as the page. `update` follows
// each poll, and resolves when the view has loaded what it shows.

import { here, link, restoreScroll } from "./address.js";
import { get } from "./api.js";
import { classifyView } from "./classify.js";
import { closeDialogs } from "./dialogs.js";
import { arrange, fill, h, tell, whenChanged } from "./dom.js";
import { count, number } from "./format.js";
import { historyView } from "./history.js";
import { forgetKeys, keyFor } from "./keys.js";
import { labelView } from "./label.js";
import { modelView } from "./model.js";
import { showNotices } from "./notices.js";
import { sampleDialog } from "./sample.js";
import { samplesView } from "./samples.js";
import { poll, refresh, status, watch } from "./status.js";

const $ = (selector) => document.querySelector(selector);
const views = new Map([
  ["classify", classifyView()],
  ["label", labelView()],
  ["samples", samplesView()],
  ["model", modelView()],
  ["history", historyView()],
]);
let view, shown, sample, isLocked;

function route() {
  const { view: asked, query, sample: id } = here();
  const name = views.has(asked) ? asked : "classify";
  for (const tab of document.querySelectorAll("header nav a")) {
    tab.ariaCurrent = tab.hash.split("?")[0] === `#${name}` ? "page" : null;
    if (tab.ariaCurrent) document.title = `${tab.text} · sarstream`;
  }
  if (!status) return;
  if (id !== sample?.id || link(name, query) !== shown) {
    closeDialogs();
    sample = undefined;
  }
  if (shown !== (shown = link(name, query))) {
    view = views.get(name);
    arrange($("main"), [view.element]);
    view.open?.(query);
    restoreScroll(view.update());
  }
  if (id) sample ??= sampleDialog(id);
}

const showState = whenChanged((text, tone) => fill($("#state"), h(`span.dot.${tone}`), text));
const showKey = whenChanged((text) => tell($("#key"), text));
const showLabels = whenChanged((all) =>
  fill(
    $("#labels"),
    all.map((value) => h("option", { value })),
  ),
);

function showStatus() {
  const { preset, version, pinned, samples, pending, classes } = status;
  const parts = [
    preset,
    version === null ? "no model yet" : `version ${version}${pinned ? " (pinned)" : ""}`,
    count(samples, "sample"),
    pending && classes.size > 1 && `learning ${number(pending)}`,
  ];
  const isOdd = pinned || status.error || status.unreadable || status.held_back || version === null;
  showState(parts.filter(Boolean).join(" · "), isOdd ? "warn" : "good");
  showLabels([...classes.keys()]);
  setStyle("--bands", status.input.bands.length || 1);
}

const unlock = () => get("model").then(refresh, refresh);

const setStyle = (name, value) => document.documentElement.style.setProperty(name, value);

new ResizeObserver(() => setStyle("--top", `${$("#top").offsetHeight}px`)).observe($("#top"));
showNotices($("#notices"));
watch((problem) => {
  const wasLocked = isLocked;
  isLocked = problem?.keys?.length > 0;
  showKey(isLocked ? "Enter key" : keyFor("look") && "Forget key");
  if (isLocked && !wasLocked) unlock();
  if (problem) return showState(isLocked ? "locked" : "not connected", "bad");
  showStatus();
  if (view) view.update();
  else route();
  sample?.update();
});

$("#key").addEventListener("click", () => {
  if (isLocked) return unlock();
  forgetKeys();
  location.reload();
});

// The second click of a double click lands on whatever the first has put there, such as the next
// chip's Confirm or a dialog's Delete. It must do nothing.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button:not(.pager *), dialog a")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
addEventListener("popstate", route);
route();
poll();
