"use strict";
// The smaller charts: a share for each component, box plots, and loadings.

function componentBars(view, { width, shares, title, choose }) {
  const every = Math.ceil((shares.length * 44) / width);
  const { root, box, toX, toY } = chartFrame({
    width, height: 210, label: title,
    x: {
      range: [-0.6, Math.max(shares.length, 4) - 0.4],
      ticks: [...shares.keys()].filter((index) => index % every === 0),
      format: (index) => data.components[index].name,
    },
    y: { range: [0, 1.12 * Math.max(0.01, ...shares)], format: (tick) => `${roundedNumber(100 * tick)}%` },
  });
  const step = toX(1) - toX(0);
  shares.forEach((share, index) => {
    const component = data.components[index];
    const column = { x: toX(index) - 0.38 * step, width: 0.76 * step };
    const opacity = component === view.x || component === view.y ? 1 : 0.38;
    const bar = svg("g", { class: "component", cursor: "pointer" },
      svg("rect", { ...column, y: box.top, height: box.bottom - box.top, fill: "transparent" }),
      svg("rect", { ...column, y: toY(share), height: box.bottom - toY(share), rx: 2, fill: "var(--accent)", opacity }));
    if (step > 36) bar.append(chartText(toX(index), toY(share) - 9, percent(share), { "font-size": 11 }));
    bar.addEventListener("click", () => choose(index));
    root.append(withTooltip(bar, component.name, [[title, percent(share)]]));
  });
  return root;
}

const BOX_PARTS = ["minimum", "lower quartile", "median", "upper quartile", "maximum"];

function boxPlots(view, boxes, width) {
  const colourOf = [];
  for (const group of view.groups) for (const row of group.rows) colourOf[row] = group.colour;
  // Before and after share a scale, so that they can be compared by eye.
  const range = paddedRange([data.before, data.after].flat(2).filter((value) => value !== null));
  const { root, box, toX, toY } = chartFrame({
    width, height: 240, label: "Box plot of each sample",
    x: { range: [-0.7, boxes.length - 0.3], ticks: [] }, y: { range },
  });
  const step = toX(1) - toX(0);
  const half = Math.min(0.4 * step, 24);
  boxes.forEach((numbers, index) => {
    if (!numbers) return;
    const row = data.boxRows[index];
    const [x, colour] = [toX(index), colourOf[row]];
    const [least, lower, median, upper, most] = numbers.map(toY);
    const plot = svg("g", { class: "box" },
      svg("rect", { x: x - step / 2, y: box.top, width: step, height: box.bottom - box.top, fill: "transparent" }),
      chartLine(x, least, x, most, { stroke: colour, opacity: 0.45 }),
      svg("rect", { x: x - half, y: upper, width: 2 * half, height: lower - upper, fill: colour }),
      chartLine(x - half, median, x + half, median, { "stroke-width": 1.5 }));
    const name = data.samples[row];
    if (step > 40) plot.append(chartText(x, box.bottom + 13, shortened(name, Math.floor(step / 7)), { opacity: 0.7 }));
    const rows = BOX_PARTS.map((part, place) => [part, roundedNumber(numbers[place])]);
    root.append(withTooltip(plot, name, rows.reverse()));
  });
  return root;
}

function loadingsTable({ name, loadings }) {
  const largest = Math.abs(loadings[0][1]) || 1;
  const rows = loadings.map(([feature, weight]) => {
    const length = (50 * Math.abs(weight)) / largest;
    const style = `width: ${length}%; margin-left: ${weight < 0 ? 50 - length : 50}%`;
    return html("tr", {},
      html("td", { title: feature }, shortened(feature, 28)),
      html("td", { class: "number" }, weight.toFixed(4).replace("-", "−")),
      html("td", {}, html("div", { class: "bar" }, html("div", { class: weight < 0 ? "negative" : "", style }))));
  });
  return html("div", { class: "scrolls" }, html("h3", {}, name), html("table", {}, ...rows));
}
