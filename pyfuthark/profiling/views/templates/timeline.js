"use strict";
// Zooming, panning and picking in the timeline.

const NARROWEST_NS = 50;
const canvas = byId("timeline");
const layout = layOutTracks();
const earliest = rows.length ? Math.min(...rows.map((row) => row.starts[0])) : 0;
const latest = Math.max(earliest + NARROWEST_NS, ...rows.map((row) => row.ends.at(-1)));
// The axis counts from `origin`. `picked` is the key of a task, or null.
const view = { from: earliest, to: latest, origin: earliest, picked: null };

function drawTimeline() {
  paintTimeline(canvas, layout);
  byId("window").textContent = `${duration(view.to - view.from)} of ${duration(latest - earliest)}`;
}

function showWindow(from, to) {
  const length = clamp(to - from, NARROWEST_NS, latest - earliest);
  view.from = clamp(from, earliest, latest - length);
  view.to = view.from + length;
  drawTimeline();
}

function showFromZero(from, to) {
  view.origin = from;
  showWindow(from, to);
}

function zoom(factor, centre = (view.from + view.to) / 2) {
  const limited = Math.max(factor, NARROWEST_NS / (view.to - view.from));
  showWindow(centre + (view.from - centre) * limited, centre + (view.to - centre) * limited);
}

const nsPerPixel = () => (view.to - view.from) / (canvas.clientWidth - GUTTER);
const timeAt = (event) => view.from + (event.offsetX - GUTTER) * nsPerPixel();
const pan = (pixels) => showWindow(view.from + pixels * nsPerPixel(), view.to + pixels * nsPerPixel());
const pointedAt = (event) => (event.offsetX < GUTTER ? null : sliceAt(event.offsetY, timeAt(event), nsPerPixel()));

function pickTask(key) {
  view.picked = key;
  for (const body of document.querySelectorAll("[data-task]")) {
    body.classList.toggle("picked", Number(body.dataset.task) === key);
  }
  drawTimeline();
}

let dragged = 0;
let lastX = null;

canvas.addEventListener("pointerdown", (event) => {
  [dragged, lastX] = [0, event.clientX];
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("lostpointercapture", () => (lastX = null));
canvas.addEventListener("pointerleave", hideTooltip);
canvas.addEventListener("pointermove", (event) => {
  const slice = lastX === null && pointedAt(event);
  if (slice) showTooltip(event, ...describeSlice(slice));
  else hideTooltip();
  if (lastX === null) return;
  dragged += Math.abs(lastX - event.clientX);
  pan(lastX - event.clientX);
  lastX = event.clientX;
});
canvas.addEventListener("click", (event) => {
  if (dragged > 3) return;
  const key = pointedAt(event)?.key;
  pickTask(labels[key]?.kind === "task" && key !== view.picked ? key : null);
});
canvas.addEventListener("dblclick", (event) => {
  const slice = pointedAt(event);
  if (slice) showFromZero(slice.row.starts[slice.index], slice.row.ends[slice.index]);
});
// A plain scroll is left to the page. Browsers report a pinch as Ctrl+scroll.
canvas.addEventListener("wheel", (event) => {
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), timeAt(event));
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
  else return;
  event.preventDefault();
}, { passive: false });

const KEYS = { "+": () => zoom(0.5), "-": () => zoom(2), ArrowLeft: () => pan(-100), ArrowRight: () => pan(100) };
canvas.addEventListener("keydown", (event) => KEYS[event.key]?.());
byId("zoom-in").addEventListener("click", KEYS["+"]);
byId("zoom-out").addEventListener("click", KEYS["-"]);
byId("zoom-all").addEventListener("click", () => showFromZero(earliest, latest));
for (const link of document.querySelectorAll("[data-pick]")) {
  link.addEventListener("click", () => pickTask(Number(link.dataset.pick)));
}

function keyEntry(colour, text) {
  return html("span", {}, html("i", { class: "swatch", style: `background: ${colour}` }), text);
}

const keysOfKind = (kind) => Object.keys(labels).filter((key) => labels[key].kind === kind);
byId("timeline-key").append(
  ...keysOfKind("task").slice(0, 6).map((key) => keyEntry(taskColour(key), labels[key].name)),
  ...keysOfKind("serial").map((key) => keyEntry("var(--serial)", labels[key].name)),
);

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawTimeline);
if (opening) showFromZero(...opening);
keepDrawn(canvas.parentElement, drawTimeline);
