"use strict";
// The report's controls, and what each of them redraws.

for (const component of data.components) {
  component.scores = component.multiples.map((multiple) => multiple * component.unit);
}

const view = { colouring: null, groups: null, picked: null };

function readControls() {
  const colouring = data.colourings[byId("colour").value];
  if (colouring !== view.colouring) Object.assign(view, { colouring, groups: groupsOf(colouring), picked: null });
  view.x = data.components[byId("x").value];
  view.y = data.components[byId("y").value];
  view.find = byId("find").value.trim().toLowerCase();
  view.names = byId("names").checked;
}

function pickGroup(group) {
  view.picked = view.picked === group ? null : group;
  drawScatter();
}

// The chosen component goes up, and the one that was there goes across.
function chooseComponent(index) {
  if ([view.x, view.y].includes(data.components[index])) return;
  if (view.y) byId("x").value = byId("y").value;
  byId("y").value = index;
  drawReport();
}

function drawInto(id, chart) {
  byId(id).replaceChildren(chart(byId(id).clientWidth));
}

function drawScatter() {
  readControls();
  drawInto("scatter", (width) => scatterPlot(view, width, clamp(width * 0.6, 500, 560), pickGroup));
}

function drawBars(id, shares, title) {
  drawInto(id, (width) => componentBars(view, { width, shares, title, choose: chooseComponent }));
}

function drawReport() {
  drawScatter();
  const explains = view.colouring?.explains;
  byId("association-card").hidden = !explains;
  if (explains) {
    byId("association-title").textContent = `Share of each component explained by “${view.colouring.name}”`;
    drawBars("association", explains, "explained");
  }
  drawBars("scree", data.components.map(({ ratio }) => ratio), "variance");
  for (const side of ["before", "after"]) {
    if (data[side]) drawInto(side, (width) => boxPlots(view, data[side], width));
  }
  byId("loadings").replaceChildren(...[...new Set([view.x, view.y])].filter(Boolean).map(loadingsTable));
}

const figure = () => scatterPlot(view, 640 + legendWidth(view), 520, pickGroup);
const figureName = () => [view.x, view.y].filter(Boolean).map(({ name }) => name).join("-");

for (const id of ["x", "y", "colour"]) byId(id).addEventListener("change", drawReport);
for (const id of ["find", "names"]) byId(id).addEventListener("input", drawScatter);
byId("save-svg").addEventListener("click", () => download(svgAddress(figure()), `${figureName()}.svg`));
byId("save-png").addEventListener("click", async () => download(await pngAddress(figure()), `${figureName()}.png`));
keepDrawn(byId("scatter"), drawReport);
