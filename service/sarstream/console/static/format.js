// Numbers and times as people read them.

export const number = (value) => value.toLocaleString("en");

export const count = (value, one, many = `${one}s`) =>
  `${number(value)} ${value === 1 ? one : many}`;

/** Rounded down, so that only certainty reads as 100%. */
export const percent = (share) =>
  share == null ? "–" : `${(Math.floor(share * 1000 + 1e-6) / 10).toFixed(share === 1 ? 0 : 1)}%`;

const CLOCK = { hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" };
const DAY = { day: "numeric", month: "short" };

export const moment = (time) =>
  new Date(time).toLocaleString(undefined, {
    year: "numeric",
    ...DAY,
    ...CLOCK,
    timeZoneName: "short",
  });

/** A short form, which leaves out the date for today. */
export function recent(time) {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return new Date(time).toLocaleString(undefined, isToday ? CLOCK : { ...DAY, ...CLOCK });
}

export const range = (start, length, total) =>
  `${number(start + Math.min(length, 1))}–${number(start + length)} of ${number(total)}`;

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

export const ROLES = { train: "Training", check: "Check set", pool: "Pool", any: "All sets" };

/** What labels share when the service takes them for one class. */
export const classKey = (label) => label.normalize("NFKC").trim().toUpperCase().toLowerCase();
