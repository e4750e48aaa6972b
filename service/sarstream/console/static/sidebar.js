// The lists beside the gallery: the sets, the classes and the sources.

import { link } from "./address.js";
import { narrows } from "./conditions.js";
import { h, keyed, named } from "./dom.js";
import { classKey, number, ROLES } from "./format.js";
import { disagrees } from "./sources.js";
import { status } from "./status.js";

export function sidebar() {
  const sets = section("Sets", (role) => h("span.name", ROLES[role]));
  const classes = section("Classes", (label) =>
    label ? named(label) : h("span.name", "All classes"),
  );
  const origins = section("Sources", named);

  /** A count is shown only if it is the number of samples that its link leads to. */
  function show({ order, ...conditions }, sources) {
    const { role = "train", label = "", source, ...others } = conditions;
    const inSet = { train: status.samples, check: status.check.samples, pool: status.pool.samples };
    inSet.any = inSet.train + inSet.check + inSet.pool;
    sets.show(
      Object.keys(ROLES).map((name) => [
        name,
        {
          query: { role: name === "train" ? null : name },
          size: inSet[name],
          isCurrent: name === role,
        },
      ]),
    );

    const isCounted = !source && !narrows(others) && order !== "suspect";
    const entry = ([name, size]) => [
      name,
      {
        query: { ...conditions, order, label: name },
        size: isCounted && size,
        isCurrent: classKey(name) === classKey(label),
      },
    ];
    classes.show(role === "pool" ? [] : [["", inSet[role]], ...classSizes(role)].map(entry));

    const doubted = new Set(status.sources.filter(disagrees).map((one) => one.source));
    const isWhole = role === "any" && !label && !narrows(others);
    origins.show(
      sources.map(({ source: name, samples }) => [
        name,
        {
          query: { source: name, role: "any" },
          size: samples,
          isCurrent: name === source && isWhole,
          isDoubted: doubted.has(name),
        },
      ]),
    );
  }
  return { element: h("div.panel.sidebar", sets.element, classes.element, origins.element), show };
}

function classSizes(role) {
  const sizes = new Map(role === "check" ? [] : status.classes);
  if (role !== "train")
    for (const [label, { samples }] of Object.entries(status.check.classes))
      sizes.set(label, (sizes.get(label) ?? 0) + samples);
  return sizes;
}

function section(title, captionOf) {
  const list = h("div");
  const element = h("nav", { "aria-label": title }, h("h4", title), list);
  const showAll = keyed(
    list,
    (name) => h("a", captionOf(name), h("span.figure")),
    (entry, { query, size, isCurrent, isDoubted = false }) => {
      entry.href = link("samples", query);
      entry.lastChild.textContent = size === false ? "" : number(size);
      entry.classList.toggle("bad", isDoubted);
      entry.title = isDoubted ? "The model disagrees with many of its labels" : "";
      if (isCurrent && !entry.ariaCurrent)
        queueMicrotask(() => entry.scrollIntoView({ block: "nearest", inline: "nearest" }));
      entry.ariaCurrent = isCurrent ? "true" : null;
    },
  );
  const show = (entries) => {
    showAll(new Map(entries));
    element.hidden = !entries.length;
  };
  return { element, show };
}
