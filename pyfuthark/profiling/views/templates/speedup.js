"use strict";
// The scaling plot. Both axes are logarithmic, so that 2 threads are as readable as 32.

const { measured, predicted, limit, busy } = recorded.scaling;
const mostThreads = Math.max(2, ...Object.values(recorded.scaling).flat().map(([threads]) => threads));
const SERIES = [
  { name: "ideal", points: [[1, 1], [mostThreads, mostThreads]], colour: "var(--muted)", dashes: "2 4" },
  { name: "limit from serial code", points: limit, colour: "var(--serial)", dashes: "6 4", radius: 3 },
  { name: "predicted", points: predicted, colour: "var(--imbalance)", dashes: "6 4", radius: 3 },
  { name: "measured", points: measured, colour: "var(--accent)", dashes: "none", radius: 4.5 },
  { name: "threads kept busy", points: busy, colour: "var(--work)", dashes: "none", radius: 4.5 },
].filter(({ points }) => points?.length);
const DOTS = SERIES.filter(({ radius }) => radius)
  .flatMap((series) => series.points.map(([threads, speedup, low, high]) => ({ ...series, threads, speedup, low, high })))
  .sort((a, b) => a.threads - b.threads);

function logarithmicAxis(title, values) {
  const [low, high] = paddedRange(values.map(Math.log2));
  const ticks = Array.from({ length: Math.floor(high) - Math.ceil(low) + 1 }, (_, index) => Math.ceil(low) + index);
  return { title, range: [low, high], ticks, format: (tick) => roundedNumber(2 ** tick) };
}

// Dots of one thread count can hide each other, so they are read together.
function dotsAt(threads, at) {
  const group = svg("g");
  const facts = [];
  for (const { name, colour, radius, speedup, low, high } of DOTS.filter((dot) => dot.threads === threads)) {
    const [cx, cy] = at(threads, speedup);
    facts.push([name, `${speedup.toFixed(2)}×`]);
    if (low) {
      group.append(chartLine(...at(threads, low), ...at(threads, high), { stroke: colour, "stroke-width": 2 }));
      facts.push(["spread", `${low.toFixed(2)} to ${high.toFixed(2)}`]);
    }
    group.append(svg("circle", { class: name, cx, cy, r: radius, fill: colour, stroke: "transparent", "stroke-width": 18 }));
  }
  return withTooltip(group, threads === 1 ? "1 thread" : `${threads} threads`, facts);
}

function drawScaling() {
  const speedups = SERIES.flatMap(({ points }) => points.flatMap((point) => point.slice(1)));
  const { root, toX, toY } = chartFrame({
    width: byId("scaling").clientWidth, height: 280, label: "Speed-up against threads",
    x: logarithmicAxis("Threads", [1, mostThreads]), y: logarithmicAxis("Speed-up", speedups),
  });
  const at = (threads, speedup) => [toX(Math.log2(threads)), toY(Math.log2(speedup))];
  for (const { points, colour, dashes } of SERIES) {
    const corners = points.map(([threads, speedup]) => at(threads, speedup)).join(" ");
    root.append(svg("polyline", { points: corners, fill: "none", stroke: colour, "stroke-width": 2, "stroke-dasharray": dashes }));
  }
  root.append(...[...new Set(DOTS.map(({ threads }) => threads))].map((threads) => dotsAt(threads, at)));
  byId("scaling").replaceChildren(root);
}

byId("scaling-key").append(...SERIES.map(({ colour, name }) => keyEntry(colour, name)));
keepDrawn(byId("scaling"), drawScaling);
