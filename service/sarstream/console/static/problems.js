// A request that failed, in words that an analyst can act on.

// The service states a cause and then a fix for programs. A sentence that matches one of these
// patterns gives way to the page's own fix. The first match counts.
const FIXES = [
  [/To state it once/, ""],
  [/If they are decibels/, "If they are decibels, choose that pixel scale."],
  [/\?scale=/, "Choose its pixel scale."],
  [/\?band=/, "Choose its band, by name or by number from 1."],
  [/To use them all/, "To use them all, ask whoever runs the service."],
  [/Leave out `band`/, "Leave the band empty."],
  [/use PATCH \/samples/, "To change its label, open that sample."],
  [/when GET \/model has nothing pending/, "Try again when it has been learned."],
  [/(GET|POST|PUT|PATCH|DELETE) \//, ""],
  [/Authorization: Bearer/, ""],
  [/ --[a-z]|`sarstream |SARSTREAM_/, "Whoever runs the service can change that."],
];

export const forAnalysts = (message) =>
  message
    .split(/(?<=\.) /)
    .map((sentence) => FIXES.find(([pattern]) => pattern.test(sentence))?.[1] ?? sentence)
    .filter(Boolean)
    .join(" ");

export class Problem extends Error {
  /** `status` is the HTTP status, or 0 if nothing answered. */
  constructor(status, { detail, conflicts, keys }) {
    super(forAnalysts(detail));
    Object.assign(this, { status, conflicts, keys });
  }

  /** Whether the fault lies in what was sent, so that sending the same again cannot help. */
  get isRefusal() {
    return [400, 404, 409, 413, 422].includes(this.status);
  }
}
