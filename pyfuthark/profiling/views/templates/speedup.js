"use strict";
// The scaling plot. Both axes are logarithmic, so that 2 threads are as readable as 32.

const { measured, predicted, limit, busy } = data.scaling;
const mostThreads = Math.max(2, ...Object.values(data.scaling).flat().map(([threads]) => threads));
const SERIES = [
  { name: "ideal", points: [[1, 1], [mostThreads, mostThreads]], colour: "var(--muted)", dashes: "2 4" },
  { name: "limit from serial code", points: limit, colour: "var(--serial)", dashes: "6 4", radius: 3 },
  { name: "predicted", points: predicted, colour: "var(--imbalance)", dashes: "6 4", radius: 3 },
  { name: "measured", points: measured, colour: "var(--accent)", dashes: "none", radius: 4.5 },
  { name: "threads kept busy", points: busy, colour: "var(--work)", dashes: "none", radius: 4.5 },
].filter(({ points }) => points?.length);

function logarithmicAxis(title, values) {
  const [low, high] = paddedRange(values.map(Math.log2));
  const ticks = Array.from({ length: Math.floor(high) - Math.ceil(low) + 1 }, (_, index) => Math.ceil(low) + index);
  return { title, range: [low, high], ticks, format: (tick) => roundedNumber(2 ** tick) };
}

function drawScaling() {
  const speedups = SERIES.flatMap(({ points }) => points.flatMap((point) => point.slice(1)));
  const { root, toX, toY } = chartFrame({
    width: byId("scaling").clientWidth, height: 280, label: "Speed-up against threads",
    x: logarithmicAxis("Threads", [1, mostThreads]), y: logarithmicAxis("Speed-up", speedups),
  });
  const at = (threads, speedup) => [toX(Math.log2(threads)), toY(Math.log2(speedup))];
  for (const { name, points, colour, dashes, radius } of SERIES) {
    const stroke = { stroke: colour, "stroke-width": 2 };
    const corners = points.map(([threads, speedup]) => at(threads, speedup)).join(" ");
    root.append(svg("polyline", { points: corners, fill: "none", "stroke-dasharray": dashes, ...stroke }));
    for (const [threads, speedup, low, high] of radius ? points : []) {
      const [cx, cy] = at(threads, speedup);
      const facts = [[name, `${speedup.toFixed(2)}×`]];
      if (low) {
        root.append(chartLine(...at(threads, low), ...at(threads, high), stroke));
        facts.push(["spread", `${low.toFixed(2)} to ${high.toFixed(2)}`]);
      }
      const dot = svg("circle", { class: name, cx, cy, r: radius, fill: colour, stroke: "transparent", "stroke-width": 10 });
      root.append(withTooltip(dot, threads === 1 ? "1 thread" : `${threads} threads`, facts));
    }
  }
  byId("scaling").replaceChildren(root);
}

byId("scaling-key").append(...SERIES.map(({ colour, name }) => keyEntry(colour, name)));
keepDrawn(byId("scaling"), drawScaling);
