// The Model view: how well the model does, what it has learned, and its versions.

import { accuracyChart } from "./accuracy.js";
import { get } from "./api.js";
import { confusionMatrix } from "./confusion.js";
import { fill, h, keyed, named, reporting, whenChanged } from "./dom.js";
import { count, number, percent } from "./format.js";
import { setPin, versionTable } from "./versions.js";
import { welcome } from "./welcome.js";

const HISTORY = 1000; // The number of versions in the chart.
const BASIS_MS = 15_000; // The basis is redrawn this often while chips stream in.

export function modelView() {
  let status,
    history = [],
    kept = [],
    fetched,
    isBusy = false;
  let basisVersion,
    basisDue = 0;

  const start = welcome();
  const table = versionTable();
  const [tiles, chart, matrix, bars, atoms] = [
    "dl.tiles",
    "div",
    "div.stack",
    "div.bars.scroll",
    "div.atoms.scroll",
  ].map((s) => h(s));
  const [pinText, basisNote] = [h("span"), h("span")];
  const pinNotice = h(
    "p.banner.warn",
    pinText,
    h("button", { onclick: () => setPin(null) }, "Serve the latest"),
  );
  const panel = (title, note, content) =>
    h("section.panel.stack", h("div", h("h2", title), h("p.muted", note)), content);
  const basis = panel("Basis", basisNote, atoms);
  const board = h(
    "div.stack",
    tiles,
    h(
      "div.board",
      h(
        "div.stack",
        panel("Running accuracy", "Each labelled chip is scored before it is learned.", chart),
        panel("Versions", "Pin one to serve it at once. Learning goes on.", [
          table.element,
          pinNotice,
        ]),
        basis,
      ),
      h(
        "div.stack",
        panel(
          "Confusion matrix",
          "Recent samples: their labels in rows, the model's answers in columns.",
          matrix,
        ),
        panel("Samples by class", "Choose a class to see its chips.", bars),
      ),
    ),
  );

  const showTiles = whenChanged((figures) =>
    fill(
      tiles,
      figures.map(([name, value]) => h("div.panel", h("dt", name), h("dd", value))),
    ),
  );
  const showMatrix = whenChanged((outcomes) => fill(matrix, confusionMatrix(outcomes)));
  const showBars = keyed(
    bars,
    (label) =>
      h(
        "a",
        { href: `#samples?${new URLSearchParams({ label })}` },
        named(label),
        h("span.bar"),
        h("span.figure"),
      ),
    (link, samples) => {
      link.style.setProperty("--share", samples / Math.max(...status.classes.values()));
      link.lastChild.textContent = number(samples);
    },
  );
  const showAtoms = keyed(
    atoms,
    (i) => h("img.chip", { alt: `Atom ${i + 1}` }),
    (image, url) => (image.src = url),
  );

  async function fetchFigures({ latest }) {
    const news = Math.max(latest - (history.at(-1)?.version ?? 0), 0) + 10; // More may be new.
    const [recent, all, { outcomes }] = await Promise.all([
      get("versions", { limit: Math.min(news, HISTORY) }),
      get("versions", { kept: true }),
      get("model/confusion"),
    ]);
    const older = history.filter((known) => known.version < recent.versions.at(-1).version);
    history = [...older, ...recent.versions.reverse()].slice(-HISTORY);
    kept = all.versions;
    fill(chart, accuracyChart(history));
    showMatrix(outcomes);
    table.update(kept, status);
  }

  async function fetchBasis({ version, preset }) {
    const found = await get("model/basis");
    const whole = preset.startsWith("sar") ? "chip" : "image's descriptor";
    [basisVersion, basisDue] = [version, Date.now() + BASIS_MS];
    fill(
      basisNote,
      `Version ${found.model_version} rebuilds each ${whole} from these ${count(found.atoms.length, "atom")}.`,
    );
    showAtoms(new Map(found.atoms.entries()));
    basis.hidden = !found.atoms.length;
  }

  const catchUp = reporting(async (now) => {
    isBusy = true;
    try {
      const state = [now.latest, now.version, now.accuracy].join();
      if (state !== fetched) await fetchFigures(now);
      fetched = state;
      if (now.version !== basisVersion && (now.pinned || Date.now() > basisDue))
        await fetchBasis(now);
    } finally {
      isBusy = false;
    }
  });

  function update(now) {
    status = now;
    start.update(now);
    board.hidden = now.version === null;
    if (board.hidden) return;
    pinNotice.hidden = !now.pinned;
    fill(pinText, `Version ${now.version} is pinned, so newer ones do not serve.`);
    showTiles([
      ["Running accuracy", percent(now.accuracy)],
      ["Samples", number(now.samples)],
      ["Classes", number(now.classes.size)],
      ["Serving version", now.version],
      ["Changes to learn", number(now.pending)],
    ]);
    showBars(now.classes);
    table.update(kept, now);
    if (!isBusy) catchUp(now);
  }

  return { element: h("div.stack", start.element, board), update };
}
