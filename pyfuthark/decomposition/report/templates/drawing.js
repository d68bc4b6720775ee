"use strict";
// Putting plotly figures on the page: their theme, their size and saving them.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const paper = { printing: false, width: 660 };
const darkness = matchMedia("screen and (prefers-color-scheme: dark)");

// Strings become text nodes, never markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// As `literal` in style.py.
function literal(text) {
  const printable = text.toWellFormed().replace(/[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g, "\ufffd");
  return printable.replace(/[&<>%$]/g, (active) => `&#${active.charCodeAt(0)};`);
}

// `literal`, whole, on lines that end at a separator if they can: ids often differ only at their ends.
function folded(text, width) {
  const lines = text.match(new RegExp(`.{1,${width}}$|.{${width >> 1},${width - 1}}[\\s_./-]|.{${width}}`, "gsu")) ?? [];
  return lines.map(literal).join("<br>");
}

const counted = (count) => count.toLocaleString("en");
const INK = data.template.layout.font.color;
const ARROWS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const MARK = "#c026d3";
const GREY = "#7b8494";

// Figures are described as for white paper. This turns what would vanish on a dark page.
function darken(traces, layout) {
  const style = getComputedStyle(document.body);
  const [card, ink, rule, muted, bad] = ["card", "ink", "rule", "muted", "bad"].map((name) => style.getPropertyValue(`--${name}`));
  const look = layout.template.layout;
  Object.assign(look, { paper_bgcolor: card, plot_bgcolor: card });
  look.font.color = ink;
  for (const axis of [look.xaxis, look.yaxis]) Object.assign(axis, { gridcolor: rule, zerolinecolor: muted });
  const turned = new Map([[INK, ink], [data.outliers.marker.color, bad]]);
  const turn = (part) => part && { ...part, color: turned.get(part.color) ?? part.color };
  for (const trace of traces) {
    if (trace.marker) trace.marker = turn({ ...trace.marker, line: turn(trace.marker.line) });
    if (trace.marker?.opacity === data.parts[1]?.opacity && data.parts.length) trace.marker.opacity = 0.5;
    trace.textfont = turn(trace.textfont);
  }
}

const widthOf = (plot) => (paper.printing ? paper.width / (plot.closest(".pair") ? 2.05 : 1) : plot.clientWidth);

function draw(plot, figure, light = paper.printing) {
  const zooms = !figure.layout.xaxis.fixedrange;
  // On a touch screen a drag scrolls the page, until the zoom tool is chosen.
  const dragmode = zooms && (plot.layout?.dragmode ?? (!matchMedia("(pointer: coarse)").matches && "zoom"));
  const layout = structuredClone({ template: data.template, width: widthOf(plot), dragmode, ...figure.layout });
  if (darkness.matches && !light) darken(figure.traces, layout);
  Plotly.react(plot, figure.traces, layout, {
    displaylogo: false,
    showTips: false,
    doubleClick: "autosize",
    displayModeBar: zooms && "hover",
    modeBarButtons: [["zoom2d", "pan2d", "autoScale2d"]],
  });
}

const MARGIN = data.template.layout.margin;
const RAMP_HEIGHT = 220;

// The figure with its colour bar and its legends, of these heights, in a stack beside it or below.
function stacked({ traces, layout, legends }, heights, below) {
  const bar = layout.coloraxis?.showscale ? RAMP_HEIGHT : 0;
  const length = heights.reduce((sum, height) => sum + height, 0);
  const inner = Math.max(layout.height - MARGIN.t - MARGIN.b, below ? 0 : bar + length);
  const margin = { ...MARGIN, b: MARGIN.b + (below ? length : 0), ...(below && { autoexpand: false, r: bar ? 160 : MARGIN.r }) };
  const whole = { ...layout, margin, height: inner + margin.t + margin.b, showlegend: true };
  if (bar) whole.coloraxis = { ...layout.coloraxis, colorbar: { ...layout.coloraxis.colorbar, len: bar / inner } };
  let top = below ? inner + MARGIN.b : bar;
  legends.forEach(({ name, title }, index) => {
    whole[name] = {
      itemsizing: "constant", traceorder: "normal", valign: "top", maxheight: 1e5, title: { text: title, side: "top" },
      orientation: below ? "h" : "v", x: below ? 0 : 1.02, y: 1 - top / inner, yanchor: "top",
    };
    top += heights[index];
  });
  return { traces: [...traces, ...legends.flatMap(({ keys }) => keys)], layout: whole };
}

// Plotly would scroll a long legend, which hides its end. So legends are measured as drawn, and go
// below the plot, in columns, if they are much longer than it.
function drawWithLegends(plot, figure) {
  const drawn = (heights, below) => {
    draw(plot, stacked(figure, heights, below), true);
    return figure.legends.map(({ name }) => Number(plot.querySelector(`.infolayer > .${name} > .bg`).getAttribute("height")) + 8);
  };
  const beside = drawn(figure.legends.map(() => 0), false);
  const below = beside.reduce((sum, height) => sum + height, 0) > 1.1 * figure.layout.height;
  drawn(below ? drawn(beside, true) : beside, below);
}

// Dark on white and of one width, whatever the page's theme and the screen.
async function save(figureOf, format, filename) {
  const plot = element("div", { style: "position: fixed; left: -2000px; top: 0; width: 900px" });
  document.body.append(plot);
  const figure = figureOf(900);
  if (figure.legends) drawWithLegends(plot, figure);
  else draw(plot, figure, true);
  await Plotly.downloadImage(plot, { format, filename, width: null, height: null, scale: format === "png" ? 3 : 1 });
  Plotly.purge(plot);
  plot.remove();
}
