"use strict";
// Figures with a marker for each sample. Their traces come styled from markers.py, and are placed
// here as scores.py places them for a notebook.
//
// A scene is what one shows: its axes `x` and `y`, its `colour` and `symbol` columns, the keys of
// the legend entries that are `hidden`, whether it has `names`, and whether it is `fittedOnly`.
// Marks are the rows that a search has `found`, and the one that is `chosen`.

const MOST_LABELLED = 8;
const NO_MARKS = { found: [], chosen: null };
const names = data.samples.map(literal);
const allRows = [...names.keys()];
const sampleOrder = { name: "Sample order", title: "Sample order", values: allRows.map((row) => row + 1) };
const levelOf = (column, row) => column.levels[column.codes[row]] ?? "missing";
const colouringOf = (scene) => scene.colour?.colouring ?? data.plain;
const holds = (scene, row) => !scene.fittedOnly || row < data.fitted;
const markedRows = (scene, { found, chosen }) => [...new Set([...found, chosen])].filter((row) => row !== null && holds(scene, row));

// Without WebGL, as on many remote desktops, a crowd of samples is slow to draw but still drawn.
const crowdType = data.outliers.type === "scattergl" && element("canvas").getContext("webgl") ? "scattergl" : "scatter";

function described(scene, row) {
  const columns = [...new Set([scene.colour, scene.symbol])].filter(Boolean);
  const name = data.samples[row].length > 32 ? folded(data.samples[row], 32) : names[row];
  return `<b>${name}</b>${columns.map((column) => `<br>${literal(`${column.name}: ${levelOf(column, row)}`)}`).join("")}`;
}

// The place in `shapes` of a sample's symbol. Samples without a value have the last.
const shapeCode = (column, row) => (column.codes[row] < 0 ? column.levels.length : column.codes[row]);

function isShown(scene, group, row) {
  const { hidden, symbol } = scene;
  if (!holds(scene, row) || hidden.has(group.legendgroup)) return false;
  if (!scene.fittedOnly && hidden.has(row < data.fitted ? "part fitted" : "part new")) return false;
  return !symbol || !hidden.has(`shape ${shapeCode(symbol, row)}`);
}

const shownRows = (scene) => colouringOf(scene).traces.flatMap((group) => group.rows.filter((row) => isShown(scene, group, row)));

function extent(values) {
  return values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
}

// `customdata` holds each marker's row, so that a click can tell the sample.
function placed({ rows, ...trace }, scene) {
  const { x, y, middle } = scene;
  const labels = trace.mode.includes("text") && {
    // Names run towards the middle, so that none is cut off at an edge.
    textposition: rows.map((row) => `${y.values[row] > scene.high && names[row].length > 24 ? "bottom" : "top"} ${x.values[row] < middle ? "right" : "left"}`),
    text: rows.map((row) => folded(data.samples[row], scene.characters)),
  };
  return {
    ...trace, type: crowdType, customdata: rows, marker: { ...trace.marker }, cliponaxis: false, showlegend: false,
    x: rows.map((row) => x.values[row]), y: rows.map((row) => y.values[row]),
    text: rows.map((row) => names[row]), hovertext: rows.map((row) => described(scene, row)), ...labels,
  };
}

// The samples of the group that `wanted` picks, with the marker changed by `look`.
function groupTrace(group, scene, wanted, look) {
  const kept = [...group.rows.keys()].filter((at) => wanted(group.rows[at]));
  const rows = kept.map((at) => group.rows[at]);
  const trace = placed({ ...group, rows, ...(scene.names && { mode: "markers+text", textfont: { size: 10 } }) }, scene);
  const { color } = group.marker;
  if (Array.isArray(color)) trace.marker.color = kept.map((at) => color[at]);
  if (scene.symbol) {
    const { line } = group.marker;
    trace.marker.symbol = rows.map((row) => scene.symbol.shapes[shapeCode(scene.symbol, row)]);
    // The symbol for no value is an outline alone.
    trace.marker.line = { ...line, width: rows.map((row) => (scene.symbol.codes[row] < 0 ? 2 * line.width + 0.6 : line.width)) };
  }
  Object.assign(trace.marker, scene.fittedOnly && { opacity: 0.9 }, look);
  trace.hovertemplate = `%{hovertext}<br>${scene.x.name}: %{x:.4~g}<br>${scene.y.name}: %{y:.4~g}<extra></extra>`;
  return trace;
}

// Marked samples lie on top, hidden or not, and a search fades the rest: a ring is lost in a crowd.
function sampleTraces(scene, marked, searching) {
  const groups = colouringOf(scene).traces;
  const [shown, lifted] = [new Set(shownRows(scene)), new Set(marked)];
  const ring = data.outliers.marker;
  const outliers = scene.hidden.has("outliers") ? [] : data.outliers.rows.filter((row) => shown.has(row) || lifted.has(row));
  const unlabelled = (row) => scene.names || (lifted.has(row) && marked.length <= MOST_LABELLED);
  const traces = [
    ...groups.map((group) => groupTrace(group, scene, (row) => shown.has(row) && !lifted.has(row), searching && { opacity: 0.22 })),
    ...(marked.length ? groups : []).map((group) => groupTrace(group, scene, (row) => lifted.has(row), { opacity: 1, size: Math.max(group.marker.size, 7) })),
    placed({ ...data.outliers, rows: outliers.filter((row) => !unlabelled(row)) }, scene),
    placed({ ...data.outliers, rows: outliers.filter(unlabelled), mode: "markers" }, scene),
    placed({ name: "found", rows: marked, mode: "markers", hoverinfo: "skip", marker: { ...ring, color: MARK, size: ring.size + 4, line: { width: 2 } } }, scene),
  ];
  return traces.filter((trace) => trace.x.length);
}

// Unlike a trace's text, an annotation has a ground of its own, and so can be read over markers.
function label(scene, row) {
  const [x, y] = [scene.x.values[row], scene.y.values[row]];
  const [left, low] = [x < scene.middle, y <= scene.high];
  return {
    x, y, text: folded(data.samples[row], scene.characters), showarrow: false, align: "left", bgcolor: "#a21caf", borderpad: 3, font: { color: "#fff" },
    xanchor: left ? "left" : "right", xshift: left ? 11 : -11, yanchor: low ? "bottom" : "top", yshift: low ? 11 : -11,
  };
}

// `zoom` is the ranges of x and y, or null for all.
function sampleFigure(scene, zoom, width, marks) {
  const [across, up] = zoom ?? [scene.x, scene.y].map(({ values }) => extent(values));
  const room = { middle: (across[0] + across[1]) / 2, high: (up[0] + up[1]) / 2, characters: width < 500 ? 18 : 32 };
  const marked = markedRows(scene, marks);
  const axis = ({ title }, range) => ({ title: { text: title }, ...(range && { range }) });
  const { coloraxis } = colouringOf(scene).layout;
  const layout = {
    height: Math.min(Math.max(0.55 * width, 300), 480) + MARGIN.t + MARGIN.b, showlegend: false,
    xaxis: axis(scene.x, zoom?.[0]), yaxis: axis(scene.y, zoom?.[1]),
    ...(coloraxis && { coloraxis: { ...coloraxis, showscale: false } }),
    annotations: (marked.length <= MOST_LABELLED ? marked : marked.filter((row) => row === marks.chosen)).map((row) => label({ ...scene, ...room }, row)),
  };
  return { traces: sampleTraces({ ...scene, ...room }, marked, marks.found.length > 0), layout };
}

function withLimits({ traces, layout }) {
  const line = { type: "line", line: { color: data.outliers.marker.color, width: 1, dash: "dash" } };
  const [across, up] = data.distances.map(({ limit }) => limit);
  layout.xaxis.autorangeoptions = { include: [0, 1.08 * across] };
  layout.yaxis.autorangeoptions = { include: [0, 1.08 * up] };
  const shapes = [
    across !== null && { ...line, x0: across, x1: across, yref: "paper", y0: 0, y1: 1 },
    up !== null && { ...line, y0: up, y1: up, xref: "paper", x0: 0, x1: 1 },
  ].filter(Boolean);
  return { traces, layout: { ...layout, shapes, height: 340 } };
}
