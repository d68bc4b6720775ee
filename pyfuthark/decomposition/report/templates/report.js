"use strict";
// The report's controls, and what each of them redraws.

const MENUS = ["x", "y", "colour", "symbol"];
// The main plot's scene and the marks of every plot, as samples.js has them. `asker` is what the
// sample was chosen with: its details open in that section.
const view = { hidden: new Set(), ...NO_MARKS, asker: byId("scatter") };
const byBatch = { colour: data.correction?.batch, hidden: new Set() };
const correctionScene = () => ({ ...(byId("by-batch").checked ? byBatch : view), names: view.names, fittedOnly: true });
const onAxes = (scene, [x, y = sampleOrder]) => ({ ...scene, x, y });
const present = (table) => Object.entries(table).filter(([id]) => byId(id)).map(([id, value]) => [byId(id), value]);

const SCENES = new Map(present({
  scatter: () => view,
  distances: () => onAxes(view, data.distances),
  uncorrected: () => onAxes(correctionScene(), data.correction.before),
  corrected: () => onAxes(correctionScene(), data.components),
}));
const LEGENDS = present({ legend: () => view, batches: correctionScene });
const BOXES = [byId("before"), byId("after")].filter(Boolean);

function figureOf(plot, width, marks) {
  if (plot.id === "scree") return screeFigure(view, width);
  if (plot.id === "associations") return associationFigure();
  if (BOXES.includes(plot)) return boxFigure(view, plot.id, width, marks);
  const scene = SCENES.get(plot)();
  const figure = sampleFigure(scene, shownZoom(plot, scene, marks), width, marks);
  return plot.id === "distances" ? withLimits(figure) : figure;
}

function readControls() {
  const [colour, symbol] = ["colour", "symbol"].map((id) => data.columns[byId(id).value]);
  // What is hidden stays so for as long as the legend has its entry.
  const gone = { colour: colour !== view.colour, shape: symbol !== view.symbol, part: !colour };
  for (const key of view.hidden) if (gone[key.split(" ")[0]]) view.hidden.delete(key);
  const find = byId("find").value.trim();
  if (find !== view.find) {
    view.found = matching(find);
    Object.assign(view, { chosen: view.found.length === 1 ? view.found[0] : null, asker: byId("find") });
    widenZooms();
  }
  const [x, y] = ["x", "y"].map((id) => data.components[byId(id).value] ?? sampleOrder);
  Object.assign(view, { x, y, colour, symbol, find, names: byId("names").checked });
}

// Browsers refill forms on Back at a time of their own, so the controls opt out and are kept here.
function rememberControls() {
  const values = Object.fromEntries([...MENUS, "find"].map((id) => [id, byId(id).value]));
  const checked = [...document.querySelectorAll("input:checked")].map(({ id }) => id);
  history.replaceState({ values, checked, hidden: [...view.hidden], menus: menuTexts() }, "");
}

const menuTexts = () => MENUS.map((id) => byId(id).textContent).join();

function restoreControls() {
  // The file may have been written again since, with other columns.
  const { values = {}, checked = [], hidden = [] } = history.state?.menus === menuTexts() ? history.state : {};
  for (const [id, value] of Object.entries(values)) byId(id).value = value;
  for (const id of checked) if (byId(id)) byId(id).checked = true;
  readControls();
  view.hidden = new Set(hidden);
}

function drawPlot(plot) {
  draw(plot, figureOf(plot, widthOf(plot), paper.printing ? NO_MARKS : view));
}

function showWords() {
  byId("status").textContent = searchStatus(view, byId("scatter"));
  const open = (view.asker.closest("section") ?? byId("samples")).querySelector(".details");
  for (const details of document.querySelectorAll(".details")) {
    details.replaceChildren(...(details === open && view.chosen !== null ? sampleDetails(view, closeDetails) : []));
  }
}

function drawSamples() {
  for (const [box, scene] of LEGENDS) showWhatIsHidden(box, scene());
  for (const plot of [...SCENES.keys(), ...BOXES]) drawPlot(plot);
  showWords();
}

// Legends come first, since the plots take the room that they leave.
function drawReport() {
  readControls();
  for (const [box, scene] of LEGENDS) drawLegend(box, scene(), () => controlsChanged(drawSamples));
  drawSamples();
  drawPlot(byId("scree"));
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
  clearTimeout(pending);
  if (names.length <= 1000) return drawSamples();
  showWords();
  pending = setTimeout(drawSamples, 300);
}

function chooseSample(row, asker) {
  Object.assign(view, { chosen: row, asker });
  widenZooms();
  showChoice();
  if (asker !== byId("find")) byId("sample")?.parentElement.scrollIntoView({ block: "nearest" });
}

function clearMarks() {
  byId("find").value = "";
  view.chosen = null;
  controlsChanged(showChoice);
}

function closeDetails() {
  // The button is about to go. Focus in the search field would bring up a phone's keyboard.
  (view.asker === byId("find") ? byId("scatter") : view.asker).focus({ preventScroll: true });
  clearMarks();
}

// The chosen component goes up, against the first.
function chooseComponent(index) {
  if ([view.x, view.y].includes(data.components[index])) return;
  byId("x").value = 0;
  byId("y").value = index || byId("y").value;
}

function following(rows, step) {
  const at = rows.indexOf(view.chosen);
  return rows.at(at < 0 ? Math.min(step, 0) : (at + step) % rows.length) ?? null;
}

function zoomTo(plot, ranges) {
  setZoom(plot, SCENES.get(plot)(), ranges);
  drawPlot(plot);
  showWords();
}

function zoomBy(plot, key) {
  const scene = SCENES.get(plot)();
  zoomTo(plot, zoomed(plot, key, view.chosen !== null && holds(scene, view.chosen) ? pointOf(scene, view.chosen) : null));
}

function keyInPlot(plot, event) {
  const [arrow, scene] = [ARROWS[event.key], SCENES.get(plot)()];
  if (event.altKey || event.metaKey || event.ctrlKey || !(arrow || "+=-0".includes(event.key))) return;
  event.preventDefault();
  if (!arrow) return zoomBy(plot, event.key);
  if (event.shiftKey) return zoomTo(plot, panned(plot, arrow));
  const { values } = arrow[0] ? scene.x : scene.y;
  const inSight = shownRows(scene).filter((row) => within(ownZoom(plot, scene), pointOf(scene, row)));
  const rows = (inSight.length ? inSight : shownRows(scene)).sort((a, b) => values[a] - values[b] || a - b);
  chooseSample(following(rows, arrow[0] + arrow[1]), plot);
}

// A click on the chosen sample, or on none, clears it. Plotly tells only of clicks on samples.
function listenToClicks(plot) {
  let handled;
  plot.addEventListener("pointerdown", () => { handled = false; }, true);
  const clicked = (row) => {
    if (handled) return;
    handled = true;
    Plotly.Fx.unhover(plot); // a finger never leaves, so its label would stay
    if (row !== null && row !== view.chosen) chooseSample(row, plot);
    else if (view.chosen === null) return;
    else if (view.found.length !== 1) chooseSample(null, plot);
    else if (row !== null) clearMarks();
  };
  plot.on("plotly_click", ({ points }) => clicked(points[0].customdata));
  plot.addEventListener("click", ({ target }) => target.matches(".nsewdrag") && clicked(null));
}

function listenToFigures() {
  [...SCENES.keys(), ...BOXES].forEach(listenToClicks);
  for (const plot of SCENES.keys()) {
    plot.addEventListener("keydown", (event) => keyInPlot(plot, event));
    plot.on("plotly_relayout", (changes) => {
      if (!Object.keys(changes).some((key) => key.includes("range"))) return;
      zoomTo(plot, plot.layout.xaxis.autorange && plot.layout.yaxis.autorange ? null : rangesOf(plot));
    });
  }
  byId("scree").on("plotly_click", ({ points }) => {
    chooseComponent(points[0].pointNumber);
    controlsChanged();
  });
  if (!byId("associations")) return;
  listenToHeatMap(byId("associations"), (row, component) => {
    // A column that may identify a person has its shares here, but no values to colour by.
    const column = data.columns.findIndex(({ name }) => name === data.associations[row].name);
    if (column >= 0) byId("colour").value = column;
    chooseComponent(component);
    controlsChanged();
    byId("scatter").scrollIntoView({ block: "nearest" });
  });
}

function savePlot(plot, format) {
  const scene = SCENES.get(plot)?.();
  const figure = (width) => (scene ? withLegends(figureOf(plot, width, NO_MARKS), scene) : figureOf(plot, width, NO_MARKS));
  save(figure, format, scene === view ? `${view.x.name}-${view.y.name}` : plot.id);
}

function listenToControls() {
  const on = (selector, event, act) => document.querySelectorAll(selector).forEach((control) => control.addEventListener(event, (happened) => act(control, happened)));
  on("select, [name=paint]", "change", () => controlsChanged());
  on("#find, #names", "input", () => controlsChanged(showChoice));
  on("#find", "keydown", (field, { key, shiftKey }) => key === "Enter" && chooseSample(following(view.found, shiftKey ? -1 : 1), field));
  on("[data-row]", "click", (name, event) => {
    event.preventDefault();
    chooseSample(Number(name.dataset.row), name);
  });
  on("[data-zoom]", "click", (button) => zoomBy(byId("scatter"), button.dataset.zoom));
  on("[data-save]", "click", (button) => savePlot(byId(button.dataset.save), button.value));
  on("body", "keydown", (_, { key, target }) => key === "Escape" && (target.id === "close" ? closeDetails() : clearMarks()));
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
