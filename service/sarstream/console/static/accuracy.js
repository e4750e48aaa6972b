// An accuracy at each version, as a line. Versions are evenly spaced, so that a long idle period
// does not squeeze the rest.

import { fill, h } from "./dom.js";
import { count, percent, recent } from "./format.js";

const FLOORS = [0.96, 0.92, 0.8, 0.6, 0]; // The axis starts at one of these, for round ticks.
const QUARTERS = [0, 0.25, 0.5, 0.75, 1];

/** `show` takes versions, oldest first. The readout stays on the version that was pointed at. */
export function accuracyChart(accuracyOf, whenEmpty) {
  let points, floor, pointedAt;

  const [marker, readout, times] = [h("span.marker"), h("p.readout"), h("div.times")];
  const [area, line] = [h("path.area"), h("path.line")];
  const ticks = QUARTERS.map((q) => h("span.tick", { "--y": q }));
  const onpointermove = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    point(at(Math.min(Math.max((clientX - left) / width, 0), 1)).version);
  };
  const plot = h(
    "div.plot",
    { onpointermove, onpointerleave: () => point(undefined), "aria-hidden": "true" },
    ticks,
    h("svg", { viewBox: "0 0 1 1", preserveAspectRatio: "none" }, area, line),
    marker,
  );
  const [chart, empty] = [
    h("div.chart", { hidden: true }, readout, plot, times),
    h("p.empty", whenEmpty),
  ];

  const at = (share) => points[Math.round(share * (points.length - 1))];
  const x = (i) => (points.length > 1 ? i / (points.length - 1) : 1);
  const y = (i) => (1 - accuracyOf(points[i])) / (1 - floor);

  function point(wanted) {
    pointedAt = wanted;
    const i = points.findLastIndex(({ version }, k) => k === 0 || version <= (wanted ?? Infinity));
    const { version, samples, created } = points[i];
    marker.style.setProperty("--x", x(i));
    marker.style.setProperty("--y", y(i));
    fill(
      readout,
      h("strong", percent(accuracyOf(points[i]))),
      ` at version ${version} · ${count(samples, "sample")} · ${recent(created)}`,
    );
  }

  function show(versions) {
    points = versions.filter((version) => accuracyOf(version) != null);
    [chart.hidden, empty.hidden] = [!points.length, points.length > 0];
    if (!points.length) return;
    floor = FLOORS.find((low) => points.every((version) => accuracyOf(version) >= low));
    const path = `M0,${y(0)}${points.map((_, i) => `L${x(i)},${y(i)}`).join("")}`;
    line.setAttribute("d", path);
    area.setAttribute("d", `${path}V1H0Z`);
    QUARTERS.forEach((q, i) => fill(ticks[i], `${Math.round(100 * (1 - q * (1 - floor)))}%`));
    fill(
      times,
      (points.length <= 20 ? [0, 1] : [0, 0.5, 1]).map((q) => h("span", recent(at(q).created))),
    );
    point(pointedAt);
  }
  return { element: h("div", chart, empty), show };
}
