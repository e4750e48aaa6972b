// Two ways to page through samples. Each gives async (page) => { samples, total, hasNext }.

import { get } from "./api.js";

export const PAGE = 48;
export const SUSPECTS = 1000;

export function byArrival(filter, order) {
  const cursors = [null];
  return async (page) => {
    const found = await get("samples", { ...filter, order, limit: PAGE, cursor: cursors[page] });
    cursors[page + 1] = found.next;
    return { ...found, hasNext: found.next !== null };
  };
}

/** The ranking is fetched once. Each corrected label changes it, and pages must not shift. */
export function bySuspicion({ label, source, since, until }) {
  const matches = (sample) =>
    (!label || sample.label === label) &&
    (!source || sample.source === source) &&
    (!since || new Date(sample.arrived) >= new Date(since)) &&
    (!until || new Date(sample.arrived) < new Date(until));
  let ranked;
  return async (page) => {
    ranked ??= (await get("samples/suspects", { limit: SUSPECTS })).samples.filter(matches);
    const samples = ranked
      .slice(page * PAGE, (page + 1) * PAGE)
      .filter((sample) => !sample.isDeleted);
    return { samples, total: ranked.length, hasNext: ranked.length > (page + 1) * PAGE };
  };
}
