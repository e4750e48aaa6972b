// The Model view: how well the model does, what it has learned, and its versions.

import { accuracyChart } from "./accuracy.js";
import { link } from "./address.js";
import { get } from "./api.js";
import { confusionMatrix } from "./confusion.js";
import { button, fill, h, keyed, named, panel, tiles, whenChanged } from "./dom.js";
import { count, number, percent } from "./format.js";
import { sourceBars } from "./sources.js";
import { following, status } from "./status.js";
import { setPin, versionTable } from "./versions.js";
import { welcome } from "./welcome.js";

const HISTORY = 1000; // The number of versions in a chart.
const LATE = 10; // So many more may have been published since the status was read.
const POLLS = 3; // Versions are fetched at least this often, since they are pruned unannounced.
const BASIS_MS = 15_000; // The basis is redrawn this often while chips stream in.

export function modelView() {
  let history = new Map(),
    basisWanted,
    basisDue = 0;

  const start = welcome();
  const table = versionTable();
  const checked = accuracyChart(
    (version) => version.check?.accuracy,
    "There is no check set. To make one, drop labelled chips and add them to the check set.",
  );
  const running = accuracyChart(
    (version) => version.accuracy,
    "The line starts once 30 labelled chips have arrived after the first model.",
  );
  const [figures, matrix, sources] = [h("dl.tiles"), h("div.stack"), h("div")];
  const [bars, atoms] = [h("div.bars.scroll"), h("div.atoms.scroll")];
  const [pinText, basisNote] = [h("span"), h("span")];
  const pinNotice = h(
    "p.banner.warn",
    pinText,
    button("Unpin", () => setPin(null)),
  );
  const basis = panel("Basis", basisNote, atoms);
  const board = h(
    "div.stack",
    figures,
    h(
      "div.board",
      h(
        "div.stack",
        panel(
          "Check accuracy",
          "How each version does on the check set, which is never learned.",
          checked.element,
        ),
        panel(
          "Versions",
          "Pin one to serve it at once. Learning goes on.",
          table.element,
          pinNotice,
        ),
        panel(
          "Running accuracy",
          "Each labelled chip is scored before it is learned.",
          running.element,
        ),
        basis,
      ),
      h(
        "div.stack",
        panel(
          "Confusion matrix",
          "Recent labels in rows, and the model's answers in columns. A cell opens its chips.",
          matrix,
        ),
        panel(
          "Sources",
          "The share of each source's recent labels that the model disagreed with.",
          sources,
        ),
        panel("Classes", "Training samples, and the serving version's check accuracy.", bars),
      ),
    ),
  );

  const showFigures = whenChanged((all) => fill(figures, tiles(all)));
  const showMatrix = whenChanged((outcomes) => fill(matrix, confusionMatrix(outcomes)));
  const showSources = whenChanged((all) => fill(sources, sourceBars(all)));
  const showBars = keyed(
    bars,
    (label) =>
      h(
        "a",
        { href: link("samples", { label }) },
        named(label),
        h("span.bar"),
        h("span.figure"),
        h("span.figure"),
      ),
    (bar, [label, samples]) => {
      bar.style.setProperty("--share", samples / Math.max(...status.classes.values()));
      bar.children[2].textContent = number(samples);
      bar.children[3].textContent = status.check.samples
        ? percent(status.check.classes[label]?.accuracy)
        : "";
    },
  );
  const showAtoms = keyed(
    atoms,
    (i) => h("img.chip", { alt: `Atom ${i + 1}` }),
    (image, url) => (image.src = url),
  );

  const followFigures = following(
    () => [
      status.latest,
      status.version,
      status.operation,
      status.check,
      Math.floor(status.turn / POLLS),
    ],
    async () => {
      const news = Math.max(status.latest - Math.max(0, ...history.keys()), 0) + LATE;
      const [recent, kept, { outcomes }] = await Promise.all([
        get("versions", { limit: Math.min(news, HISTORY) }),
        get("versions", { kept: true, limit: HISTORY }),
        get("model/confusion"),
      ]);
      // A version that is kept may have been scored again.
      for (const version of [...recent.versions, ...kept.versions])
        history.set(version.version, version);
      history = new Map([...history].sort(([a], [b]) => a - b).slice(-HISTORY));
      for (const chart of [checked, running]) chart.show([...history.values()]);
      showMatrix(outcomes);
      table.update(kept.versions);
    },
  );
  const followBasis = following(
    () => basisWanted,
    async () => {
      const found = await get("model/basis");
      const whole = status.preset.startsWith("sar") ? "chip" : "image's descriptor";
      fill(
        basisNote,
        `Version ${found.model_version} rebuilds each ${whole} `,
        `from these ${count(found.atoms.length, "atom")}.`,
      );
      showAtoms(new Map(found.atoms.entries()));
      basis.hidden = !found.atoms.length;
    },
  );

  function update() {
    const { version, pinned, classes } = status;
    start.update();
    board.hidden = version === null;
    if (board.hidden) return;
    pinNotice.hidden = !pinned;
    fill(pinText, `Version ${version} is pinned, so newer ones do not serve.`);
    showFigures([
      ["Check accuracy", percent(status.check.accuracy)],
      ["Running accuracy", percent(status.accuracy)],
      ["Samples", number(status.samples)],
      ["Classes", number(classes.size)],
      ["Serving version", version],
      ["Changes to learn", number(status.pending)],
    ]);
    showBars(new Map([...classes].map((entry) => [entry[0], entry])));
    showSources(status.sources);
    if (version !== basisWanted && (pinned || Date.now() > basisDue))
      [basisWanted, basisDue] = [version, Date.now() + BASIS_MS];
    return Promise.all([followFigures(), followBasis()]);
  }

  return { element: h("div.stack", start.element, board), update };
}
