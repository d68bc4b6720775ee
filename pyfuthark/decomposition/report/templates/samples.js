"use strict";
// Figures with a marker for each sample. Their traces come styled from markers.py, and are placed
// here as scores.py places them for a notebook.

const MOST_NAMED = 30;
const names = data.samples.map(literal);
const sampleOrder = { name: "Sample order", title: "Sample order", values: names.map((_, row) => row + 1) };
const levelOf = (column, row) => column.levels[column.codes[row]] ?? "missing";
const colouringOf = (view) => view.colour?.colouring ?? data.plain;

// Without WebGL, as on many remote desktops, a crowd of samples is slow to draw but still drawn.
const crowdType = data.outliers.type === "scattergl" && element("canvas").getContext("webgl") ? "scattergl" : "scatter";

function described(view, row) {
  const columns = [...new Set([view.colour, view.symbol])].filter(Boolean);
  return `<b>${names[row]}</b>${columns.map((column) => `<br>${literal(`${column.name}: ${levelOf(column, row)}`)}`).join("")}`;
}

// The place in `shapes` of a sample's symbol. Samples without a value have the last.
const shapeCode = (column, row) => (column.codes[row] < 0 ? column.levels.length : column.codes[row]);
const hasShownShape = (view, row) => !view.symbol || !view.hidden.has(`shape ${shapeCode(view.symbol, row)}`);

function shownRows(view) {
  const traces = colouringOf(view).traces.filter((trace) => !view.hidden.has(trace.legendgroup));
  return traces.flatMap((trace) => trace.rows).filter((row) => hasShownShape(view, row));
}

// `customdata` holds each marker's row, so that a click can tell the sample.
function placed({ rows, ...trace }, view, x, y) {
  const each = (value) => rows.map((row) => (row === null ? null : value(row)));
  // Names run towards the middle, so that none is cut off at an edge.
  x.middle ??= (x.values.reduce((a, b) => Math.min(a, b)) + x.values.reduce((a, b) => Math.max(a, b))) / 2;
  const side = (row) => `${trace.textposition ?? "top"} ${x.values[row] < x.middle ? "right" : "left"}`;
  return {
    ...trace, type: crowdType, customdata: rows, marker: { ...trace.marker }, cliponaxis: false,
    ...(trace.mode.includes("text") && { textposition: rows.map(side) }),
    x: each((row) => x.values[row]), y: each((row) => y.values[row]),
    text: each((row) => names[row]), hovertext: each((row) => described(view, row)),
  };
}

function groupTrace(group, view, x, y) {
  let kept = [...group.rows.keys()].filter((at) => hasShownShape(view, group.rows[at]));
  // A legend shows its trace's first marker, so that is made a circle which lies nowhere.
  if (view.symbol) kept = [-1, ...kept];
  const rows = kept.map((at) => group.rows[at] ?? null);
  const trace = placed({ ...group, rows, ...(view.names && { mode: "markers+text", textfont: { size: 10 } }) }, view, x, y);
  const { color } = group.marker;
  if (Array.isArray(color)) trace.marker.color = kept.map((at) => color[Math.max(at, 0)]);
  if (view.symbol) {
    trace.marker.symbol = rows.map((row) => (row === null ? "circle" : view.symbol.shaping.shapes[shapeCode(view.symbol, row)]));
  }
  trace.hovertemplate = `%{hovertext}<br>${x.name}: %{x:.4~g}<br>${y.name}: %{y:.4~g}<extra></extra>`;
  return trace;
}

function rings(view, x, y) {
  const shown = new Set(shownRows(view));
  const marked = [...new Set([...view.found, view.chosen])].filter((row) => row !== null);
  const outliers = data.outliers.rows.filter((row) => shown.has(row));
  const traces = [];
  if (data.outliers.rows.length) {
    traces.push({ ...data.outliers, rows: outliers.length ? outliers : [null], ...(view.names && { mode: "markers" }) });
  }
  if (marked.length) {
    traces.push({
      name: "found", rows: marked, showlegend: false, hoverinfo: "skip", textposition: "bottom",
      mode: marked.length <= MOST_NAMED ? "markers+text" : "markers", textfont: { weight: 700 },
      marker: { ...data.outliers.marker, color: "#c026d3", size: data.outliers.marker.size + 4, line: { width: 2 } },
    });
  }
  return traces.map((trace) => placed(trace, view, x, y));
}

function sampleFigure(view, x, y) {
  const colouring = colouringOf(view);
  const shaping = view.symbol?.shaping ?? { traces: [], layout: {} };
  const traces = [...colouring.traces.map((group) => groupTrace(group, view, x, y)), ...rings(view, x, y), ...shaping.traces];
  const layout = structuredClone({
    ...colouring.layout, ...shaping.layout,
    xaxis: { title: { text: x.title } }, yaxis: { title: { text: y.title } },
    // A zoom lasts until the axes change.
    uirevision: `${x.name} ${y.name}`,
  });
  layout.legend.uirevision = String([...view.hidden]);
  if (view.symbol) Object.assign(layout.legend2, { itemclick: "toggle", itemdoubleclick: "toggleothers" });
  const visible = (trace) => (view.hidden.has(trace.legendgroup) ? "legendonly" : true);
  return { traces: traces.map((trace) => ({ ...trace, visible: visible(trace) })), layout };
}

function distanceFigure(view) {
  const { traces, layout } = sampleFigure(view, ...data.distances);
  if (layout.coloraxis) layout.coloraxis.showscale = false;
  const line = { type: "line", line: { color: data.outliers.marker.color, width: 1, dash: "dash" } };
  const [across, up] = data.distances.map(({ limit }) => limit);
  layout.xaxis.autorangeoptions = { include: [0, 1.08 * across] };
  layout.yaxis.autorangeoptions = { include: [0, 1.08 * up] };
  const shapes = [
    across !== null && { ...line, x0: across, x1: across, yref: "paper", y0: 0, y1: 1 },
    up !== null && { ...line, y0: up, y1: up, xref: "paper", x0: 0, x1: 1 },
  ].filter(Boolean);
  return { traces, layout: { ...layout, shapes, showlegend: false, height: 340 } };
}

// The sample of exactly that name if there is one, in this letter case if possible; else any part.
function matching(query) {
  if (!query) return [];
  const lower = query.toLowerCase();
  const tests = [(id) => id === query, (id) => id.toLowerCase() === lower, (id) => id.toLowerCase().includes(lower)];
  const rows = [...data.samples.keys()];
  return tests.map((test) => rows.filter((row) => test(data.samples[row]))).find((found) => found.length) ?? [];
}

function sampleDetails(view) {
  const row = view.chosen;
  if (row === null) {
    if (!view.find) return [];
    const count = view.found.length;
    return [element("span", {}, `${count ? `${count.toLocaleString("en")} samples match` : "No sample matches"} “${view.find}”.`)];
  }
  const axes = [...new Set([view.x, view.y]), ...(data.distances ?? [])].filter((axis) => axis.values[row] !== null);
  const facts = [
    ...axes.map(({ name, values }) => [name, String(Number(values[row].toPrecision(4)))]),
    ...data.columns.map((column) => [column.name, levelOf(column, row)]),
  ];
  const part = data.fitted === names.length ? [] : [element("i", {}, row < data.fitted ? "fitted" : "new")];
  const flag = data.outliers.rows.includes(row) ? [element("span", { className: "tag" }, "outlier")] : [];
  const cells = facts.map(([name, value]) => element("span", {}, element("i", {}, name), ` ${value}`));
  return [element("strong", {}, data.samples[row]), ...part, ...flag, ...cells];
}
