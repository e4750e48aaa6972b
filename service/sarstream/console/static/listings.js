// Two ways to page through samples. Each gives { load, turn }. `load()` fetches the page as it is
// now, as { samples, total, hasNext, hasNewer }, and `turn(step)` gives another page's options.

import { get, samplesById } from "./api.js";

export const PAGE = 48;
export const SUSPECTS = 1000;
let ranking;

export const rankAgain = () => (ranking = undefined);

/** A page starts after the sample `after`, so it stays the same while others come and go. */
export function byArrival(conditions, order, { page, after }) {
  const list = (options) => get("samples", { ...conditions, order, limit: PAGE, ...options });
  let found, top;

  async function load() {
    found = await list({ cursor: after });
    // New samples would push a full first page away while the user looks at it.
    const hasNewer = found.samples[0]?.id > top;
    if (hasNewer) found = await list({ cursor: top + 1 });
    else if (!after && order === "newest" && found.next) top ??= found.samples[0].id;
    return { ...found, hasNext: found.next !== null, hasNewer };
  }

  async function turn(step) {
    if (step > 0) return { page: page + 1, after: found.next };
    const backwards =
      order === "newest"
        ? { order: "oldest", cursor: after - 1 }
        : { order: "newest", cursor: +after + 1 };
    const before = (await list({ ...backwards, limit: PAGE + 1 })).samples[PAGE];
    return before ? { page: Math.max(page - 1, 2), after: before.id } : {};
  }
  return { load, turn };
}

/** The ranking is fetched once, since each corrected label changes it and pages must not shift. */
export function bySuspicion(conditions, { page }) {
  async function load() {
    ranking ??= (await get("samples/suspects", { limit: SUSPECTS })).samples;
    const wanted = conditions.ids?.split(",").map(Number);
    const ranked = ranking.filter(({ id }) => wanted?.includes(id) ?? true);
    const now = await samplesById(
      ranked.map(({ id }) => id),
      conditions,
    );
    const all = ranked
      .filter(({ id }) => now.has(id))
      .map((old) => (now.get(old.id).label === old.label ? old : now.get(old.id)));
    const samples = all.slice((page - 1) * PAGE, page * PAGE);
    return { samples, total: all.length, hasNext: all.length > page * PAGE };
  }
  return { load, turn: (step) => ({ page: page + step > 1 ? page + step : null }) };
}
