// The table of kept versions, each with a button that pins it.

import { call, download } from "./api.js";
import { fill, h, keyed, toast } from "./dom.js";
import { number, percent, recent } from "./format.js";
import { refresh } from "./status.js";

const COLUMNS = {
  Published: (version) => recent(version.created),
  Samples: (version) => number(version.samples),
  Classes: (version) => number(version.classes),
  Accuracy: (version) => percent(version.accuracy),
};

export function versionTable() {
  let listed = [],
    pinned;
  const body = h("tbody");
  const head = h(
    "tr",
    ["Version", ...Object.keys(COLUMNS), ""].map((name) => h("th", { scope: "col" }, name)),
  );

  function row(version) {
    const cells = Object.values(COLUMNS).map((text) =>
      h("td", text(listed.find((v) => v.version === version))),
    );
    const file = h(
      "button",
      {
        onclick: () => download(`versions/${version}/file`),
        "aria-label": `Download version ${version}`,
      },
      "Download",
    );
    const pin = h("button.pin", { onclick: () => setPin(version === pinned ? null : version) });
    return h(
      "tr",
      h("th", { scope: "row" }, version, " ", h("span.badge")),
      cells,
      h("td", file, " ", pin),
    );
  }

  const showRows = keyed(body, row, (tr, [version, serving]) => {
    const [badge, pin] = [tr.querySelector(".badge"), tr.querySelector(".pin")];
    badge.hidden = version !== serving;
    fill(badge, pinned ? "pinned" : "serving").className = pinned ? "badge warn" : "badge good";
    pin.textContent = version === pinned ? "Unpin" : "Pin";
    pin.ariaLabel = `${pin.textContent} version ${version}`;
  });

  function update(versions, status) {
    pinned = status.pinned ? status.version : null;
    // Rows hold still under the pointer, so that a click lands on the version it was aimed at.
    if (!(body.matches(":hover") && matchMedia("(hover: hover)").matches)) listed = versions;
    showRows(new Map(listed.map(({ version }) => [version, [version, status.version]])));
  }

  return { element: h("div.scroll", h("table.versions", h("thead", head), body)), update };
}

/** Pin a version, or with null serve the latest again. */
export async function setPin(version) {
  if (version === null) await call("DELETE", "model/pin");
  else await call("PUT", "model/pin", { json: { version } });
  toast(
    version === null
      ? "The latest version is serving"
      : `Version ${version} is serving, and learning goes on`,
  );
  await refresh();
}
