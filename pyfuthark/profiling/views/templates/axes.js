"use strict";
// Scales, ticks and the frame of an SVG chart.

function linearScale([low, high], [from, to]) {
  return (value) => from + ((value - low) / (high - low)) * (to - from);
}

// The range of the values with a margin, which is never empty.
function paddedRange(values, margin = 0.05) {
  const low = values.reduce((a, b) => Math.min(a, b), Infinity);
  const high = values.reduce((a, b) => Math.max(a, b), -Infinity);
  if (low > high) return [0, 1];
  const padding = (high - low) * margin || Math.abs(low) * margin || 1;
  return [low - padding, high + padding];
}

// About `wanted` round numbers between low and high.
function roundTicks([low, high], wanted) {
  const rough = (high - low) / Math.max(wanted, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 1.4 >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(14)));
}

function plainNumber(value) {
  const extreme = value !== 0 && (Math.abs(value) >= 1e6 || Math.abs(value) < 1e-4);
  return (extreme ? value.toExponential() : String(value)).replace("-", "−");
}

const roundedNumber = (value) => plainNumber(Number(value.toPrecision(4)));

function chartText(x, y, text, attributes = {}) {
  const centred = { "text-anchor": "middle", "dominant-baseline": "central" };
  return svg("text", { x, y, fill: "currentColor", ...centred, ...attributes }, text);
}

function chartLine(x1, y1, x2, y2, attributes = {}) {
  return svg("line", { x1, y1, x2, y2, stroke: "currentColor", ...attributes });
}

// An empty chart with its grid. An axis has a `range`, and may have a `title`, its own `ticks`
// and a `format` for them.
function chartFrame({ width, height, label, x, y }) {
  const yTicks = y.ticks ?? roundTicks(y.range, height / 70);
  const yLabels = yTicks.map(y.format ?? plainNumber);
  const left = (y.title ? 36 : 12) + 7 * Math.max(2, ...yLabels.map((text) => text.length));
  const box = { left, right: width - 12, top: 12, bottom: height - (x.title ? 46 : 24) };
  const toX = linearScale(x.range, [box.left, box.right]);
  const toY = linearScale(y.range, [box.bottom, box.top]);
  const root = svg("svg", {
    width, height, viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": label,
    "font-family": "Helvetica, Arial, sans-serif", "font-size": 12,
  });

  const grid = (tick) => ({ opacity: tick === 0 ? 0.3 : 0.09 });
  yTicks.forEach((tick, index) => root.append(
    chartLine(box.left, toY(tick), box.right, toY(tick), grid(tick)),
    chartText(box.left - 7, toY(tick), yLabels[index], { "text-anchor": "end", opacity: 0.7 }),
  ));
  for (const tick of x.ticks ?? roundTicks(x.range, (box.right - box.left) / 90)) {
    if (!x.ticks) root.append(chartLine(toX(tick), box.top, toX(tick), box.bottom, grid(tick)));
    const text = (x.format ?? plainNumber)(tick);
    root.append(chartText(toX(tick), box.bottom + 13, text, { opacity: 0.7 }));
  }

  const title = { "font-size": 13, "font-weight": 600 };
  if (x.title) root.append(chartText((box.left + box.right) / 2, height - 11, x.title, title));
  if (y.title) {
    const transform = `translate(11 ${(box.top + box.bottom) / 2}) rotate(-90)`;
    root.append(chartText(0, 0, y.title, { ...title, transform }));
  }
  return { root, box, toX, toY };
}
