// The table of kept versions, each with a button that pins it.

import { request } from "./api.js";
import { announce, change } from "./changes.js";
import { confirm } from "./dialogs.js";
import { button, facts, fill, h, keyed, save, whenChanged } from "./dom.js";
import { number, percent, recent } from "./format.js";
import { status } from "./status.js";

const COLUMNS = {
  Published: (version) => recent(version.created),
  Samples: (version) => number(version.samples),
  Classes: (version) => number(version.classes),
  "Check accuracy": (version) => percent(version.check?.accuracy),
};

const pinnedVersion = () => (status.pinned ? status.version : null);

export function versionTable() {
  const body = h("tbody");
  const head = h(
    "tr",
    ["Version", ...Object.keys(COLUMNS), ""].map((name) => h("th", { scope: "col" }, name)),
  );
  const element = h("div.scroll", h("table.versions", h("thead", head), body));
  const showRows = keyed(body, row, (tr, version) => tr.show(version));

  function update(versions) {
    // The table scrolls by as much as new rows would move the one under the pointer.
    const aimedAt = body.querySelector("tr:hover");
    const top = aimedAt?.getBoundingClientRect().top;
    showRows(new Map(versions.map((version) => [version.version, version])));
    if (aimedAt?.isConnected) element.scrollTop += aimedAt.getBoundingClientRect().top - top;
  }
  return { element, update };
}

function row(id) {
  let version;
  const badges = h("span");
  const cells = Object.keys(COLUMNS).map((name) => h("td", { "data-name": name }));
  const download = async () =>
    save((await request("GET", `versions/${id}/file`)).data, `sarstream-${id}.npz`);
  const file = button("Download", download, "button", { "aria-label": `Download version ${id}` });
  const pin = button(
    "",
    () => (id === pinnedVersion() ? setPin(null) : askToPin(version)),
    "button.pin",
  );
  const draw = whenChanged((texts, marks, verb) => {
    cells.forEach((cell, i) => (cell.textContent = texts[i]));
    fill(
      badges,
      marks.map(([text, tone]) => [" ", h(`span.badge.${tone}`, text)]),
    );
    Object.assign(pin, { textContent: verb, ariaLabel: `${verb} version ${id}` });
  });
  const tr = h("tr", h("th", { scope: "row" }, id, badges), cells, h("td", file, " ", pin));
  tr.show = (now) => {
    version = now;
    const marks = [
      id === status.version && (status.pinned ? ["pinned", "warn"] : ["serving", "good"]),
      now.held_back && ["held back", "bad"],
    ];
    const texts = Object.values(COLUMNS).map((text) => text(now));
    draw(texts, marks.filter(Boolean), id === pinnedVersion() ? "Unpin" : "Pin");
  };
  return tr;
}

const askToPin = (version) =>
  confirm({
    title: `Pin version ${version.version}?`,
    body: [
      facts(Object.entries(COLUMNS).map(([name, text]) => [name, text(version)])),
      version.held_back &&
        h("p.banner.warn", "It was held back, since it did worse on the check set."),
      version.outdated &&
        h("p.banner.warn", "It learned samples that were later deleted or relabelled."),
      h("p.muted", "It serves until you unpin it. Learning goes on."),
    ],
    verb: "Pin",
    action: () => setPin(version.version),
  });

/** Pin a version, or with null serve the latest again. */
export async function setPin(version) {
  const before = pinnedVersion();
  if (version === null) await change("DELETE", "model/pin");
  else await change("PUT", "model/pin", { json: { version } });
  announce(version === null ? "No version is pinned" : `Version ${version} is pinned`, {
    reverse: () => setPin(before),
  });
}
