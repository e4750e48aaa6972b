// The Samples view: a paged gallery that follows the store. The address holds its conditions, under
// the API's names, and `order`, `page` and `after`.

import { go, here, link } from "./address.js";
import { get } from "./api.js";
import { deleteAll, relabelAll } from "./bulk.js";
import { sampleCard } from "./card.js";
import { narrows, TIMES } from "./conditions.js";
import { button, fill, h, keyed, named, pager, shortcuts, whenChanged } from "./dom.js";
import { exactTime, filterForm } from "./filters.js";
import { count, number, ROLES } from "./format.js";
import { byArrival, bySuspicion, PAGE, rankAgain, SUSPECTS } from "./listings.js";
import { sidebar } from "./sidebar.js";
import { following, status } from "./status.js";
import { welcome } from "./welcome.js";

export function samplesView() {
  let conditions, order, page, listing, follow, found;
  let sources = [];

  const start = welcome();
  const lists = sidebar();
  const filters = filterForm(apply);
  const [heading, note] = [h("h2"), h("p.muted", { role: "status" })];
  const newer = button("Show newer samples", () => open(here().query));
  // The form is applied first, so that an action never takes more than its fields say.
  const onAll = (action) => async () => {
    if (!filters.commit() || !isBulkable()) return;
    const [address, label] = [location.hash, await action(conditions)];
    if (label && conditions.label && location.hash === address) apply({ ...conditions, label });
  };
  const bulk = h(
    "div.toolbar",
    button("Relabel all…", onAll(relabelAll)),
    button("Delete all…", onAll(deleteAll), "button.danger"),
  );
  const arrows = {
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    ArrowUp: () => step(-columns()),
    ArrowDown: () => step(columns()),
  };
  const grid = h("ul.gallery", { onkeydown: shortcuts(arrows) });
  const showCards = keyed(grid, sampleCard, (card, sample) => card.show(sample));
  const nothing = h("div.empty");
  const pages = pager(async (by) => {
    if (!found) return;
    go(link("samples", { ...conditions, order: here().query.order, ...(await listing.turn(by)) }));
    await follow();
    focusCard(0);
  });
  const browser = h(
    "div.browser",
    lists.element,
    h(
      "section.stack",
      filters.element,
      h("div.toolbar", h("div.title", heading, note), newer, bulk),
      grid,
      nothing,
      pages.element,
    ),
  );

  const columns = () => getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  const focused = () =>
    [...grid.children].findIndex((card) => card.contains(document.activeElement));
  const focusCard = (place) => grid.children[place]?.firstChild.focus();
  const step = (by) => focusCard(focused() + by);
  const isBulkable = () =>
    order !== "suspect" && (narrows(conditions) || ["check", "pool"].includes(conditions.role));

  function apply(query) {
    rankAgain();
    if (link("samples", query) === location.hash) open(here().query);
    else go(link("samples", query));
  }

  function open(query) {
    const { order: asked = "newest", page: number, after, ...given } = query;
    conditions = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    for (const name of TIMES) if (conditions[name]) conditions[name] = exactTime(conditions[name]);
    [order, page, found] = [asked, Math.max(parseInt(number) || 1, after ? 2 : 1), undefined];
    listing =
      order === "suspect"
        ? bySuspicion(conditions, { page })
        : byArrival(conditions, order, { page, after });
    const own = listing; // A slow answer must not be drawn after the user has moved on.
    follow = following(
      () => own === listing && status.operation,
      async () => {
        const answer = own === listing && (await own.load());
        if (own === listing) draw((found = answer));
      },
      (problem) => own === listing && !found && fill(note, problem.message),
    );
    filters.show(conditions, order);
    fill(heading, conditions.label ? named(conditions.label) : ROLES[conditions.role ?? "train"]);
    fill(note, order === "suspect" ? "Checking every label…" : "Loading…");
    bulk.hidden = newer.hidden = nothing.hidden = pages.element.hidden = true;
    showCards(new Map());
    update();
  }

  const showNothing = whenChanged((query) =>
    fill(
      nothing,
      h("p", "No samples here.", query.name && " A file name must match whole, with its folders."),
      narrows(query) &&
        query.role !== "any" &&
        h("a", { href: link("samples", { ...query, role: "any" }) }, "Look in all sets"),
    ),
  );

  function draw({ samples, total, hasNext, hasNewer }) {
    const place = focused();
    showCards(new Map(samples.map((sample) => [sample.id, sample])));
    if (place >= 0 && focused() < 0) focusCard(Math.min(place, samples.length - 1));
    const last = hasNext ? Math.max(Math.ceil(total / PAGE), page + 1) : page;
    pages.show(
      page > 1,
      hasNext,
      `Page ${number(page)} of ${number(last)} · ${count(total, "sample")}`,
    );
    const top = number(Math.min(SUSPECTS, status.samples));
    const ranked = [
      `${number(total)} of the ${top} most suspect samples.`,
      " Marked ones look more like another class.",
    ];
    fill(note, order === "suspect" ? ranked : count(total, "sample"));
    showNothing(conditions);
    [nothing.hidden, newer.hidden, bulk.hidden] = [
      samples.length > 0,
      !hasNewer,
      !total || !isBulkable(),
    ];
  }

  const showLists = () => lists.show({ ...conditions, order: here().query.order }, sources);
  const followSources = following(
    () => status.operation,
    async () => {
      ({ sources } = await get("samples/sources"));
      showLists();
    },
  );

  function update() {
    start.update();
    browser.hidden = status.samples + status.check.samples + status.pool.samples === 0;
    start.element.hidden ||= !browser.hidden;
    showLists();
    return Promise.all([follow(), followSources()]);
  }

  return { element: h("div.stack", start.element, browser), open, update };
}
