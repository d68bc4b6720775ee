"use strict";
// Putting plotly figures on the page: their theme, their size, their legends and saving them.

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

function theme(light) {
  const template = structuredClone(data.template);
  if (light || !darkness.matches) return template;
  const style = getComputedStyle(document.body);
  const [card, ink, rule, muted] = ["card", "ink", "rule", "muted"].map((name) => style.getPropertyValue(`--${name}`));
  Object.assign(template.layout, { paper_bgcolor: card, plot_bgcolor: card });
  template.layout.font.color = ink;
  for (const axis of ["xaxis", "yaxis"]) Object.assign(template.layout[axis], { gridcolor: rule, zerolinecolor: muted });
  return template;
}

const widthOf = (plot) => (paper.printing ? paper.width : plot.clientWidth);

function draw(plot, { traces, layout }, light = paper.printing) {
  const zooms = !layout.xaxis.fixedrange;
  const touch = matchMedia("(pointer: coarse)").matches;
  // On a touch screen a drag scrolls the page, until the zoom tool is chosen.
  const dragmode = zooms && !touch && "zoom";
  Plotly.react(plot, traces, { template: theme(light), width: widthOf(plot), dragmode, ...structuredClone(layout) }, {
    displaylogo: false,
    showTips: false,
    displayModeBar: (zooms || !touch) && "hover",
    modeBarButtons: [zooms ? ["zoom2d", "pan2d", "autoScale2d"] : ["toImage"]],
    toImageButtonOptions: { filename: plot.id, scale: 3 },
  });
}

const LEGENDS = ["legend", "legend2"];
const MARGIN = { l: 56, r: 12, t: 28, b: 48 };
const RAMP_BESIDE = 220;
const RAMP_BELOW = 70;

// The layout with its colour bar and legends in a stack, and with room for all of them.
function stackLegends(layout, plotHeight, below, heights) {
  const stacked = structuredClone(layout);
  const bar = stacked.coloraxis?.colorbar;
  const length = heights.reduce((sum, height) => sum + height, bar ? (below ? RAMP_BELOW : RAMP_BESIDE) : 0);
  const inner = below ? plotHeight : Math.max(plotHeight, length);
  let top = below ? inner + MARGIN.b : 0;
  if (bar) {
    const place = below ? { orientation: "h", len: 1 } : { len: RAMP_BESIDE / inner };
    Object.assign(bar, place, { y: 1 - top / inner, title: { ...bar.title, side: "top" } });
    top += below ? RAMP_BELOW : RAMP_BESIDE;
  }
  LEGENDS.forEach((name, index) => {
    if (!stacked[name]) return;
    const place = below ? { orientation: "h", x: 0, title: { ...stacked[name].title, side: "top" } } : {};
    if (below) place.font = { size: 11 };
    Object.assign(stacked[name], place, { y: 1 - top / inner, yanchor: "top", maxheight: 1e5, traceorder: "normal" });
    top += heights[index];
  });
  stacked.margin = { ...MARGIN, b: MARGIN.b + (below ? length : 0), autoexpand: !below };
  stacked.height = inner + stacked.margin.t + stacked.margin.b;
  return stacked;
}

// Plotly would scroll a long legend, which hides its end in print and in saved figures. So the
// legends are measured as drawn, and the figure is drawn again if they need other room.
function drawWithLegends(plot, { traces, layout }, light) {
  const width = widthOf(plot);
  const entries = traces.filter((trace) => trace.showlegend !== false).length;
  const below = width < 600 || entries > 30;
  const plotHeight = Math.min(Math.max(0.55 * width, 300), 480);
  const drawFor = (heights) => draw(plot, { traces, layout: stackLegends(layout, plotHeight, below, heights) }, light);
  const guess = plot.legendHeights ?? [0, 0];
  drawFor(guess);
  plot.legendHeights = LEGENDS.map((name) => {
    const box = plot.querySelector(`.infolayer > .${name} > .bg`);
    return box ? Number(box.getAttribute("height")) + 8 : 0;
  });
  if (String(guess) !== String(plot.legendHeights)) drawFor(plot.legendHeights);
}

// Dark on white and of one width, whatever the page's theme and the screen.
async function save(figure, format, filename) {
  const plot = element("div", { style: "position: fixed; left: -2000px; top: 0; width: 900px" });
  document.body.append(plot);
  drawWithLegends(plot, figure, true);
  await Plotly.downloadImage(plot, { format, filename, width: null, height: null, scale: format === "png" ? 3 : 1 });
  Plotly.purge(plot);
  plot.remove();
}
