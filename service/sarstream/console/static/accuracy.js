// The running accuracy at each version, as a line. Versions are evenly spaced, so that a long
// idle period does not squeeze the rest.

import { fill, h } from "./dom.js";
import { count, percent, recent } from "./format.js";

const FLOORS = [0.96, 0.92, 0.8, 0.6, 0]; // The axis starts at one of these, for round ticks.
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** `versions` are oldest first. */
export function accuracyChart(versions) {
  const points = versions.filter(({ accuracy }) => accuracy !== null);
  if (!points.length)
    return h("p.empty", "The line starts when labelled chips arrive after the first model.");
  const floor = FLOORS.find((low) => points.every(({ accuracy }) => accuracy >= low));
  const last = points.length - 1;
  const x = (i) => (last ? i / last : 1);
  const y = (i) => (1 - points[i].accuracy) / (1 - floor);
  const line = `M0,${y(0)}${points.map((_, i) => `L${x(i)},${y(i)}`).join("")}`;

  const [marker, readout] = [h("span.marker"), h("p.readout")];
  function point(i) {
    const { accuracy, version, samples, created } = points[i];
    marker.style.setProperty("--x", x(i));
    marker.style.setProperty("--y", y(i));
    fill(
      readout,
      h("strong", percent(accuracy)),
      ` at version ${version} · ${count(samples, "sample")} · ${recent(created)}`,
    );
  }
  const onpointermove = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    point(Math.round(Math.min(Math.max((clientX - left) / width, 0), 1) * last));
  };
  const plot = h(
    "div.plot",
    { onpointermove, onpointerleave: () => point(last), "aria-hidden": "true" },
    QUARTERS.map((q) =>
      h("span.tick", { "--y": q }, `${Math.round(100 * (1 - q * (1 - floor)))}%`),
    ),
    h(
      "svg",
      { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
      h("path.area", { d: `${line}V1H0Z` }),
      h("path.line", { d: line }),
    ),
    marker,
  );
  const ticks = last < 20 ? [0, 1] : [0, 0.5, 1];
  point(last);
  return h(
    "div.chart",
    readout,
    plot,
    h(
      "div.times",
      ticks.map((q) => h("span", recent(points[Math.round(q * last)].created))),
    ),
  );
}
