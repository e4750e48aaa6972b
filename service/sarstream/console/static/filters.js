// The form above the gallery. Its fields are in the browser's time zone, and the address in UTC.

import { link } from "./address.js";
import { CAPTIONS, TIMES, worded } from "./conditions.js";
import { choice, field, fill, form, h } from "./dom.js";

const ORDERS = { newest: "Newest first", oldest: "Oldest first", suspect: "Suspect labels first" };

/**
 * Return a time from the address in UTC. A + that was not escaped has become a space.
 * Anything else is returned as it is, for the service to refuse.
 */
export function exactTime(text) {
  const time = new Date(text.replace(/(?<=T[\d:.]+) /, "+"));
  return /^\d{4}-/.test(text) && !isNaN(time) ? time.toISOString() : text;
}

function localTime(text) {
  const time = new Date(text);
  if (isNaN(time)) return "";
  return new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** `apply(query)` gets the gallery's options with the fields as they stand. */
export function filterForm(apply) {
  let query, shown;
  const text = (attributes) => h("input", { dir: "auto", placeholder: "Any", ...attributes });
  const time = () => h("input", { type: "datetime-local", step: 1, max: "9999-12-31T23:59" });
  const inputs = {
    ids: text({
      pattern: "\\s*#?\\d+\\s*(,\\s*#?\\d+\\s*)*",
      title: "Numbers, with commas between them",
    }),
    name: text({ title: "The whole name, with its folders" }),
    source: text(),
    since: time(),
    until: time(),
  };
  const meta = text({ placeholder: "key=value", pattern: "[^=]+=.+", title: "key=value" });
  const order = choice(ORDERS, { onchange: submit });
  const others = h("div.toolbar.tags");
  const fields = form(
    "form.toolbar.filters",
    submit,
    field("Order", order),
    ["ids", "name"].map((name) => field(CAPTIONS[name], inputs[name])),
    field("Metadata", meta),
    ["source", ...TIMES].map((name) => field(CAPTIONS[name], inputs[name])),
    h("button", "Show"),
  );

  const edited = () => Object.entries(inputs).filter(([name, { value }]) => value !== shown[name]);

  function submit() {
    if (!fields.reportValidity()) return;
    const now = { ...query, order: order.value === "newest" ? null : order.value };
    for (const [name, { value }] of edited())
      now[name] = TIMES.includes(name) ? exactTime(value) : value;
    // An id finds its sample in any set and class.
    if (now.ids && now.ids !== query.ids)
      Object.assign(now, { ids: now.ids.replace(/[\s#]/g, ""), role: "any", label: null });
    const [key, value] = meta.value.split(/=(.*)/s);
    if (value) now[`meta.${key.trim()}`] = value.trim();
    apply(now);
  }

  /** Apply the fields if they were edited. Return false if one is only half filled in. */
  function commit() {
    if (!fields.reportValidity()) return false;
    if (edited().length || meta.value) submit();
    return true;
  }

  function show(conditions, chosenOrder) {
    query = conditions;
    order.value = chosenOrder;
    meta.value = "";
    shown = {};
    for (const [name, input] of Object.entries(inputs)) {
      input.value = TIMES.includes(name) ? localTime(query[name]) : (query[name] ?? "");
      shown[name] = input.value;
    }
    // A condition that has no field must not narrow the gallery unseen.
    const rest = Object.keys(query).filter(
      (name) => !shown[name] && !["label", "role"].includes(name),
    );
    const tag = (name) => {
      const [[caption, value]] = worded({ [name]: query[name] });
      const href = link("samples", { ...query, [name]: null });
      return h(
        "a.badge.good.name",
        { href, title: "Remove this condition" },
        "✕ ",
        caption,
        ": ",
        value,
      );
    };
    fill(others, rest.map(tag)).hidden = !rest.length;
  }

  return { element: h("div.stack", fields, others), show, commit };
}
