"use strict";
// The plot of samples, legend included, as one SVG that can be saved as it is.

const LEGEND_ROW = 21;
const MOST_FOUND = 30;
// In a crowd, markers are too small for their shapes to show.
const crowded = data.samples.length > 2000;
const markerOf = (group, radius) => (crowded ? SHAPES[2] : group.shape)(radius);
const legendText = (group) => `${shortened(group.label, 24)} (${count(group.rows.length)})`;

function axisOf(component) {
  const values = component?.scores ?? data.samples.map((_, row) => row + 1);
  const range = paddedRange(values);
  if (component) return { values, range, title: `${component.name} (${percent(component.ratio)})` };
  return { values, range, title: "Sample order", ticks: roundTicks(range, 6).filter(Number.isInteger) };
}

// One path a group keeps 100,000 samples quick to draw. Grey and large groups go underneath.
function drawPoints(view, xs, ys) {
  const radius = crowded ? (xs.length > 20000 ? 1 : 2) : xs.length > 300 ? 3.5 : 5;
  const groups = view.groups.filter((group) => group.rows.length);
  groups.sort((a, b) => Boolean(b.grey) - Boolean(a.grey) || b.rows.length - a.rows.length);
  return groups.map((group) => {
    const marker = markerOf(group, radius);
    const d = group.rows.map((row) => `M${xs[row].toFixed(1)} ${ys[row].toFixed(1)}${marker}`).join("");
    const opacity = view.picked && view.picked !== group ? 0.12 : 0.88;
    const outline = crowded ? {} : { stroke: "#fff", "stroke-width": 0.6 };
    return svg("path", { class: "points", d, fill: group.colour, opacity, ...outline });
  });
}

function drawNames(view, xs, ys, box) {
  const rows = [...data.samples.keys()];
  const matches = (row) => data.samples[row].toLowerCase().includes(view.find);
  const found = view.find ? rows.filter(matches).slice(0, MOST_FOUND) : [];
  const rings = found.map((row) => (
    svg("circle", { class: "found", cx: xs[row], cy: ys[row], r: 8, fill: "none", stroke: "currentColor" })
  ));
  const names = (view.names ? rows : found).map((row) => {
    const name = shortened(data.samples[row], 30);
    const fits = xs[row] + 10 + 6 * name.length < box.right;
    const style = { "text-anchor": fits ? "start" : "end", "font-size": 11 };
    return chartText(xs[row] + (fits ? 10 : -10), ys[row], name, style);
  });
  return [...rings, ...names];
}

function drawRamp(numbers, height) {
  const toY = linearScale([numbers[0], numbers.at(-1)], [height, 0]);
  const step = height / RAMP_STEPS;
  const bands = Array.from({ length: RAMP_STEPS }, (_, index) => (
    svg("rect", { y: index * step, width: 14, height: step + 0.5, fill: rampColour(1 - index / RAMP_STEPS) })
  ));
  const ticks = roundTicks([numbers[0], numbers.at(-1)], 5).map((tick) => (
    chartText(20, toY(tick), plainNumber(tick), { "text-anchor": "start" })
  ));
  return svg("g", { class: "ramp", transform: "translate(0 20)" }, ...bands, ...ticks);
}

function drawLegend(view, left, pick) {
  const heading = { "text-anchor": "start", "font-size": 13, "font-weight": 600 };
  const legend = svg("g", { class: "legend", transform: `translate(${left} 20)` });
  legend.append(chartText(0, 0, shortened(view.colouring.name, 24), heading));
  let top = LEGEND_ROW + 2;
  if (view.colouring.numbers) {
    legend.append(drawRamp(view.colouring.numbers, 160));
    top += 180;
  }
  for (const group of view.groups.filter(({ label }) => label !== null)) {
    const opacity = view.picked && view.picked !== group ? 0.4 : 1;
    const entry = svg("g", { cursor: "pointer", opacity },
      svg("path", { d: `M7 ${top}${markerOf(group, 5)}`, fill: group.colour }),
      chartText(20, top, legendText(group), { "text-anchor": "start" }));
    entry.addEventListener("click", () => pick(group));
    legend.append(entry);
    top += LEGEND_ROW;
  }
  return legend;
}

function legendWidth(view) {
  if (!view.colouring) return 12;
  const texts = view.groups.filter(({ label }) => label !== null).map(legendText);
  const lengths = [...texts, shortened(view.colouring.name, 24)].map((text) => text.length);
  return 52 + 7 * Math.max(6, ...lengths);
}

function describeSample(view, row) {
  const scores = [...new Set([view.x, view.y])].filter(Boolean);
  const others = data.colourings.filter((colouring) => colouring !== view.colouring);
  const columns = [view.colouring, ...others].filter(Boolean).slice(0, 8);
  return [
    ...scores.map(({ name, scores }) => [name, roundedNumber(scores[row])]),
    ...columns.map(({ name, levels, codes }) => [name, shortened(levels[codes[row]] ?? "missing", 80)]),
  ];
}

function nameOnHover(root, view, xs, ys) {
  root.addEventListener("pointerleave", hideTooltip);
  root.addEventListener("pointermove", (event) => {
    const { left, top } = root.getBoundingClientRect();
    const [x, y] = [event.clientX - left, event.clientY - top];
    let nearest = -1;
    let least = 14 ** 2;
    for (const row of view.picked?.rows ?? xs.keys()) {
      const distance = (xs[row] - x) ** 2 + (ys[row] - y) ** 2;
      if (distance < least) [nearest, least] = [row, distance];
    }
    if (nearest < 0) hideTooltip();
    else showTooltip(event, data.samples[nearest], describeSample(view, nearest));
  });
}

function scatterPlot(view, width, height, pick) {
  const [across, up] = [axisOf(view.x), axisOf(view.y)];
  const { root, box, toX, toY } = chartFrame({
    width, height, x: across, y: up, right: legendWidth(view),
    label: `Samples by ${across.title} and ${up.title}`,
  });
  const [xs, ys] = [across.values.map(toX), up.values.map(toY)];
  root.append(...drawPoints(view, xs, ys), ...drawNames(view, xs, ys, box));
  if (view.colouring) root.append(drawLegend(view, box.right + 20, pick));
  nameOnHover(root, view, xs, ys);
  return root;
}
