// The conditions that choose samples, named as in the API, and how the page words them.

import { h } from "./dom.js";
import { moment, ROLES } from "./format.js";

export const CAPTIONS = {
  role: "Set",
  label: "Label",
  predicted: "Taken for",
  ids: "Id",
  name: "File name",
  source: "Source",
  since: "Arrived from",
  until: "Arrived before",
};
export const TIMES = ["since", "until"];

/** Return a [caption, element] pair for each condition. */
export const worded = (conditions) =>
  Object.entries(conditions).map(([name, value]) => [
    Object.hasOwn(CAPTIONS, name) ? CAPTIONS[name] : name.replace(/^meta\./, ""),
    h("bdi", text(name, value)),
  ]);

function text(name, value) {
  if (value === null) return "(erased)";
  if (name === "role") return ROLES[value];
  return TIMES.includes(name) ? moment(value) : String(value);
}

/** Whether conditions choose less than a whole set of samples. */
export const narrows = (conditions) => Object.keys(conditions).some((name) => name !== "role");
