// The Samples view: a paged gallery. The address holds its filters, so links and Back work.

import { deleteAll, relabelAll } from "./bulk.js";
import { choice, field, fill, form, h, keyed, named, pager, shortcuts } from "./dom.js";
import { count, number, range } from "./format.js";
import { byArrival, bySuspicion, PAGE, SUSPECTS } from "./listings.js";
import { sampleCard } from "./sample.js";
import { refresh } from "./status.js";
import { welcome } from "./welcome.js";

const ORDERS = { newest: "Newest first", oldest: "Oldest first", suspect: "Suspect labels first" };
const ALL = ""; // The label that stands for every class.

const reveal = (element) => element.scrollIntoView({ block: "nearest", inline: "nearest" });

export function samplesView() {
  let filter,
    listing,
    page,
    total,
    status,
    loads = 0;
  let label = ALL;

  const start = welcome();
  const time = () => h("input", { type: "datetime-local", step: 1, max: "9999-12-31T23:59" });
  const inputs = {
    source: h("input", { dir: "auto", placeholder: "Any" }),
    since: time(),
    until: time(),
    order: choice(ORDERS, { onchange: () => go() }),
  };
  const filters = form(
    "form.toolbar.filters",
    () => go(),
    field("Order", inputs.order),
    field("Source", inputs.source),
    field("Arrived from", inputs.since),
    field("Arrived before", inputs.until),
    h("button", { title: "Apply the filters, and show what has arrived since" }, "Show"),
  );
  const classList = h("div.classes");
  const showClasses = keyed(
    classList,
    (name) =>
      h(
        "button.bare",
        { onclick: () => go(name) },
        name ? named(name) : h("span.name", "All classes"),
        h("span.figure"),
      ),
    (button, [name, samples]) => {
      button.lastChild.textContent = number(samples);
      if (name === label && !button.ariaCurrent) queueMicrotask(() => reveal(button));
      button.ariaCurrent = name === label ? "true" : null;
    },
  );
  const heading = h("h2");
  const note = h("p.muted", { role: "status" });
  const bulk = h(
    "div.toolbar",
    h("button", { onclick: async () => after(await relabelAll(filter)) }, "Relabel all…"),
    h(
      "button.danger",
      { onclick: async () => after((await deleteAll(filter)) && label) },
      "Delete all…",
    ),
  );
  const arrows = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    ArrowUp: () => step(-columns()),
    ArrowDown: () => step(columns()),
  };
  const grid = h("ul.gallery", { onkeydown: shortcuts(arrows) });
  const pages = pager(async (by) => {
    await load(page + by);
    scrollTo(0, 0);
    grid.querySelector("button")?.focus();
  });
  const browser = h(
    "div.browser",
    h("nav.panel", { "aria-label": "Classes" }, classList),
    h(
      "section.stack",
      filters,
      h("div.toolbar", h("div.title", heading, note), bulk),
      grid,
      pages.element,
    ),
  );
  const element = h("div.stack", start.element, browser);

  const columns = () => getComputedStyle(grid).gridTemplateColumns.split(" ").length;

  function step(by) {
    const place = [...grid.children].findIndex((card) => card.contains(document.activeElement));
    grid.children[place + by]?.firstChild.focus();
  }

  function go(name = label) {
    const given = [
      ["label", name],
      ...Object.entries(inputs).map(([key, { value }]) => [key, value]),
    ];
    const query = new URLSearchParams(given.filter(([, value]) => value));
    if (location.hash === `#samples?${query}`) open(query);
    else location.hash = `samples?${query}`;
  }

  /** After a change to many samples, follow them to their class, if that exists. */
  async function after(newLabel) {
    if (newLabel === undefined) return;
    await refresh();
    const spelled = [...status.classes.keys()].find(
      (name) => name.toLowerCase() === newLabel.toLowerCase(),
    );
    go(label && (spelled ?? ALL));
  }

  function open(query) {
    label = query.get("label") ?? ALL;
    for (const [key, input] of Object.entries(inputs)) input.value = query.get(key) ?? "";
    inputs.order.value ||= "newest";
    const [since, until] = [inputs.since, inputs.until].map(
      ({ value }) => value && new Date(value).toISOString(),
    );
    const given = Object.entries({ label, source: inputs.source.value, since, until });
    filter = Object.fromEntries(given.filter(([, value]) => value));
    listing = isRanked() ? bySuspicion(filter) : byArrival(filter, inputs.order.value);
    fill(heading, label ? named(label) : "All classes");
    fill(grid);
    load(0);
  }

  const isRanked = () => inputs.order.value === "suspect";

  async function load(wanted) {
    const turn = ++loads;
    total = undefined;
    bulk.hidden = true;
    fill(note, isRanked() ? "Checking every label…" : "Loading…");
    const found = await listing(wanted).catch((problem) => ({ problem, samples: [], total: 0 }));
    if (turn !== loads) return; // The user has asked for something else since.
    [page, total] = [wanted, found.total];
    fill(
      grid,
      found.samples.map((sample) => sampleCard(sample, (card) => drop(sample, card))),
    );
    pages.show(page, found.hasNext, range(page * PAGE, found.samples.length, total));
    if (found.problem) fill(note, found.problem.message);
    else describe();
  }

  function drop(sample, card) {
    (card.nextSibling ?? card.previousSibling)?.firstChild.focus();
    card.remove();
    sample.isDeleted = true;
    total -= 1;
    describe();
  }

  function describe() {
    const isFiltered = Object.keys(filter).length > 0;
    const top = `${number(Math.min(SUSPECTS, status.samples))} most suspect samples.`;
    const marks = total > 0 && " Marked ones look more like another class.";
    if (isRanked()) fill(note, isFiltered ? `${number(total)} of the ` : "The ", top, marks);
    else fill(note, count(total, "sample"));
    bulk.hidden = !total || !isFiltered || isRanked();
  }

  function update(now) {
    const wasEmpty = status?.samples === 0;
    status = now;
    start.update(now);
    browser.hidden = now.samples === 0;
    start.element.hidden ||= !browser.hidden;
    showClasses(new Map([[ALL, now.samples], ...now.classes].map((entry) => [entry[0], entry])));
    if (wasEmpty && now.samples > 0) load(0);
  }

  return { element, open, update };
}
