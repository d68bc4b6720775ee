"use strict";
// The page's other figures: variance, the heat map, box plots and loadings.

const BLUE = data.plain.traces.at(-1).marker.color;
const FIXED = { fixedrange: true };

function screeFigure(view, width) {
  const { components } = data;
  const bars = {
    type: "bar", x: components.map(({ name }) => name), y: components.map(({ ratio }) => ratio),
    marker: { color: BLUE, opacity: components.map((component) => ([view.x, view.y].includes(component) ? 1 : 0.4)) },
    texttemplate: width / components.length > 44 ? "%{y:.1%}" : "", textposition: "outside", cliponaxis: false,
    hovertemplate: "%{x}: %{y:.2%}<extra></extra>",
  };
  const layout = {
    height: paper.printing ? 170 : 260, margin: { l: 40, t: 20, b: 28 }, hovermode: "x",
    xaxis: { ...FIXED, tickangle: 0, dtick: Math.ceil((44 * components.length) / width), range: [-0.6, Math.max(components.length, 4) - 0.4] },
    yaxis: { ...FIXED, tickformat: "~%", rangemode: "tozero" },
  };
  return { traces: [bars], layout };
}

// The page's heat map is a table, which a keyboard and a screen reader can walk. This is to save.
function associationFigure() {
  const rows = data.associations;
  const each = (value, unknown) => rows.map(({ cells }) => cells.map((cell) => (cell ? value(cell) : unknown)));
  const text = ({ percent, brief }) => [percent, brief].filter(Boolean).map(literal).join("<br>");
  const cells = {
    type: "heatmap", x: rows[0].cells.map((_, index) => `PC${index + 1}`), zmin: 0, zmax: 1, xgap: 2, ygap: 2, showscale: false,
    z: each(({ share, faded }) => (faded ? 0 : 0.15 + 0.85 * share), null), colorscale: [[0, "#f7f8fa"], [0.5, "#6baed6"], [1, "#08408b"]],
    text: each((cell) => (cell.faded ? `<span style="color:${GREY}">${text(cell)}</span>` : text(cell)), ""), texttemplate: "%{text}", textfont: { size: 11 },
  };
  const ticktext = rows.map(({ label, n }) => (n === null ? label : `${label}<br>n = ${counted(n)}`));
  const key = data.chance ? `, over its adjusted p-value. Faded: chance can explain it (p &gt; ${data.chance})` : "";
  const layout = {
    height: 90 + rows.length * Math.max(40, ...ticktext.map((label) => 16 * label.split("<br>").length)), margin: { l: 40, r: 4, t: 20, b: 70 },
    xaxis: { ...FIXED, showgrid: false, ticks: "", title: { text: `Adjusted R²${key}` } },
    yaxis: { ...FIXED, showgrid: false, zeroline: false, ticks: "", autorange: "reversed", tickvals: [...rows.keys()], ticktext },
  };
  return { traces: [cells], layout };
}

// One stop for Tab, and the arrow keys within it.
function listenToHeatMap(table, choose) {
  const placeOf = (button) => button.value.split(" ").map(Number);
  const read = ({ target }) => { byId("cell").textContent = target.closest("button")?.ariaLabel ?? ""; };
  table.addEventListener("pointerover", read);
  table.addEventListener("focusin", read);
  for (const button of table.querySelectorAll("button")) button.addEventListener("click", () => choose(...placeOf(button)));
  table.addEventListener("keydown", (event) => {
    if (!ARROWS[event.key] || event.altKey || event.metaKey) return;
    event.preventDefault();
    const [[row, component], [right, up]] = [placeOf(event.target), ARROWS[event.key]];
    const next = table.querySelector(`[value="${row - up} ${component + right}"]`);
    if (!next) return;
    table.querySelector("[tabindex='0']").tabIndex = -1;
    next.tabIndex = 0;
    next.focus();
  });
}

const BOX_PARTS = ["lowerfence", "q1", "median", "q3", "upperfence"];

function boxFigure(view, side, width, marks) {
  const { rows, before, after } = data.boxes;
  const boxes = data.boxes[side];
  const placeOf = new Map(rows.map((row, place) => [row, place]));
  const room = (width - 60) / rows.length;
  const traces = colouringOf(view).traces.map((group) => {
    const places = group.rows.filter((row) => placeOf.has(row)).map((row) => placeOf.get(row));
    const color = Array.isArray(group.marker.color) ? BLUE : group.marker.color;
    return {
      type: "box", x: places, width: 0.7, whiskerwidth: 0, hoverinfo: "skip", opacity: group.rows[0] < data.fitted && data.fitted < names.length ? 0.4 : 1,
      line: { color, width: room > 8 ? 1.4 : 0.7 }, ...(room <= 8 && { fillcolor: color }),
      ...Object.fromEntries(BOX_PARTS.map((part, at) => [part, places.map((place) => boxes[place][at])])),
    };
  }).filter((trace) => trace.x.length);
  // A box's own hover is five labels with no name, so its median carries one label for it.
  traces.push({
    type: "scatter", mode: "markers", x: [...rows.keys()], y: boxes.map((box) => box[2]), customdata: rows,
    marker: { symbol: "line-ew-open", size: Math.max(0.7 * room, 2) / 1.4, color: INK, line: { width: 1.5 } },
    hovertext: rows.map((row, place) => {
      const [least, lower, median, upper, most] = boxes[place].map((value) => Number(value.toPrecision(4)));
      return `${described(view, row)}<br>median: ${median}<br>quartiles: ${lower} to ${upper}<br>range: ${least} to ${most}`;
    }),
    hovertemplate: "%{hovertext}<extra></extra>",
  });
  // Before and after share a scale, so that they can be compared by eye.
  const values = [...before, ...(after ?? [])].flat();
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const pad = 0.04 * (high - low) || 1;
  const ticktext = rows.map((row) => names[row]);
  const named = room >= 14 && rows.every((row) => data.samples[row].length <= 24);
  const chosen = placeOf.get(marks.chosen);
  const band = { type: "rect", x0: chosen - 0.5, x1: chosen + 0.5, yref: "paper", y0: 0, y1: 1, fillcolor: MARK, opacity: 0.25, line: { width: 0 } };
  const layout = {
    height: named ? 280 : 200, margin: { l: 40, t: 6, b: 8 }, showlegend: false, hovermode: "x", shapes: chosen === undefined ? [] : [band],
    xaxis: { ...FIXED, showgrid: false, zeroline: false, range: [-0.7, rows.length - 0.3], showticklabels: named, autotickangles: [0, 90], tickvals: [...rows.keys()], ticktext },
    yaxis: { ...FIXED, range: [low - pad, high + pad] },
  };
  return { traces, layout };
}

// A table rather than a figure, so that the names can be copied.
function loadingsTable({ name, loadings }) {
  const largest = Math.abs(loadings[0][2]) || 1;
  const rows = loadings.map(([feature, symbol, weight]) => {
    const length = (50 * Math.abs(weight)) / largest;
    const style = `width: ${length}%; margin-left: ${weight < 0 ? 50 - length : 50}%`;
    const label = symbol && symbol !== feature ? [element("b", {}, symbol), " ", element("small", { title: feature }, feature)] : [feature];
    return element("tr", {},
      element("td", { className: "feature" }, ...label),
      element("td", { className: "number" }, weight.toFixed(4).replace("-", "−")),
      element("td", {}, element("div", { className: weight < 0 ? "weight negative" : "weight", style })));
  });
  return element("div", {}, element("h3", {}, name), element("table", {}, ...rows));
}
