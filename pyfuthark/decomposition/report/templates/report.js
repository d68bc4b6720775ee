"use strict";
// The report's controls, and what each of them redraws.

const MENUS = ["x", "y", "colour", "symbol"];
// `hidden` has the legend groups that were clicked away, and `chosen` is a sample's row.
const view = { hidden: new Set(), chosen: null };
const scoresFigure = () => sampleFigure(view, view.x, view.y);

function readControls() {
  const [colour, symbol] = ["colour", "symbol"].map((id) => data.columns[byId(id).value]);
  if (colour !== view.colour || symbol !== view.symbol) view.hidden = new Set();
  const find = byId("find").value.trim();
  if (find !== view.find) {
    view.found = matching(find);
    view.chosen = view.found.length === 1 ? view.found[0] : null;
  }
  const [x, y] = ["x", "y"].map((id) => data.components[byId(id).value] ?? sampleOrder);
  Object.assign(view, { x, y, colour, symbol, find, names: byId("names").checked });
}

// Browsers refill forms on Back at a time of their own, so the menus opt out and are kept here.
function rememberControls() {
  const values = Object.fromEntries([...MENUS, "find"].map((id) => [id, byId(id).value]));
  history.replaceState({ values, names: view.names, menus: menuTexts() }, "");
}

const menuTexts = () => MENUS.map((id) => byId(id).textContent).join();

function restoreControls() {
  // The file may have been written again since, with other columns.
  if (history.state?.menus !== menuTexts()) return;
  for (const [id, value] of Object.entries(history.state.values)) byId(id).value = value;
  byId("names").checked = history.state.names;
}

function drawPanel(id, figure) {
  if (byId(id)) draw(byId(id), figure(widthOf(byId(id))));
}

function drawSamples() {
  readControls();
  drawWithLegends(byId("scatter"), scoresFigure());
  byId("sample").replaceChildren(...sampleDetails(view));
  drawPanel("distances", () => distanceFigure(view));
  for (const side of ["before", "after"]) drawPanel(side, (width) => boxFigure(view, side, width));
}

function drawReport() {
  drawSamples();
  drawPanel("scree", (width) => screeFigure(view, width));
  drawPanel("associations", associationFigure);
  const components = [...new Set([view.x, view.y])].filter(({ loadings }) => loadings);
  byId("loadings").replaceChildren(...components.map(loadingsTable));
}

function controlsChanged(redraw = drawReport) {
  redraw();
  rememberControls();
}

// Thousands of markers take a while to draw, so with those the figures wait for a pause in the keys.
let pending;
function showChoice() {
  readControls();
  byId("sample").replaceChildren(...sampleDetails(view));
  clearTimeout(pending);
  if (names.length > 1000) pending = setTimeout(drawSamples, 300);
  else drawSamples();
}

function chooseSample(row) {
  view.chosen = row;
  showChoice();
}

// The chosen component goes up, against the first.
function chooseComponent(index) {
  if ([view.x, view.y].includes(data.components[index])) return;
  byId("x").value = 0;
  byId("y").value = index || byId("y").value;
}

function stepThroughSamples(event) {
  const step = { ArrowRight: 1, ArrowLeft: -1, ArrowUp: 1, ArrowDown: -1 }[event.key];
  if (event.key === "Escape") chooseSample(null);
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const { values } = ["ArrowUp", "ArrowDown"].includes(event.key) ? view.y : view.x;
  const rows = shownRows(view).sort((a, b) => values[a] - values[b] || a - b);
  const at = rows.indexOf(view.chosen);
  chooseSample(rows.at(at < 0 ? Math.min(step, 0) : (at + step) % rows.length) ?? null);
}

function listenToFigures() {
  for (const id of ["scatter", "distances", "before", "after"]) {
    byId(id)?.on("plotly_click", ({ points }) => chooseSample(points[0].customdata));
  }
  byId("scatter").on("plotly_restyle", () => {
    const hidden = byId("scatter").data.filter((trace) => trace.visible === "legendonly");
    view.hidden = new Set(hidden.map((trace) => trace.legendgroup).filter(Boolean));
    drawSamples();
  });
  byId("scree").on("plotly_click", ({ points }) => {
    chooseComponent(points[0].pointNumber);
    controlsChanged();
  });
  byId("associations")?.on("plotly_click", ({ points }) => {
    const [row, component] = points[0].pointNumber;
    byId("colour").value = data.columns.findIndex(({ name }) => name === data.associations.names[row]);
    chooseComponent(component);
    controlsChanged();
    byId("scatter").scrollIntoView({ block: "nearest" });
  });
}

function listenToControls() {
  for (const id of MENUS) byId(id).addEventListener("change", () => controlsChanged());
  for (const id of ["find", "names"]) byId(id).addEventListener("input", () => controlsChanged(showChoice));
  byId("scatter").addEventListener("keydown", stepThroughSamples);
  for (const button of document.querySelectorAll("[data-row]")) {
    button.addEventListener("click", () => chooseSample(Number(button.dataset.row)));
  }
  for (const format of ["png", "svg"]) {
    byId(`save-${format}`).addEventListener("click", () => {
      const figure = scoresFigure();
      // A zoom is kept. Plotly has put it in the layout that it was given.
      for (const axis of ["xaxis", "yaxis"]) {
        const { autorange, range } = byId("scatter").layout[axis];
        if (!autorange) figure.layout[axis].range = range;
      }
      save(figure, format, `${view.x.name}-${view.y.name}`);
    });
  }
}

function listenToWindow() {
  for (const [event, printing] of [["beforeprint", true], ["afterprint", false]]) {
    addEventListener(event, () => {
      paper.printing = printing;
      document.querySelector("details")?.toggleAttribute("open", printing);
      drawReport();
    });
  }
  darkness.addEventListener("change", drawReport);
  let width = innerWidth;
  addEventListener("resize", () => {
    if (innerWidth !== width) drawReport();
    width = innerWidth;
  });
}

restoreControls();
drawReport();
listenToFigures();
listenToControls();
listenToWindow();
