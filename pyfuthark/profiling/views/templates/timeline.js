"use strict";
// What the timeline shows: its window of time, the picked task and the slice being read.

const NARROWEST_NS = 50;
const EASILY_SEEN_PIXELS = 12;
const canvas = byId("timeline");
const layout = layOutTracks();
const scroller = canvas.parentElement;
const earliest = rows.length ? Math.min(...rows.map((row) => row.starts[0])) : 0;
const latest = Math.max(earliest + NARROWEST_NS, ...rows.map((row) => row.ends.at(-1)));
const view = {
  from: earliest,
  to: latest,
  origin: earliest, // where the axis counts from
  picked: new Set(), // the key of a task, or those of some stretches of serial code
  cursor: null, // the slice that a key or a tap chose
  column: 0, // the time at which the cursor goes up and down
  pointer: null, // the mouse's last event, while it rests on the canvas
};

const keysOfKind = (kind) => Object.keys(labels).map(Number).filter((key) => labels[key].kind === kind);
const nsPerPixel = () => (view.to - view.from) / (canvas.clientWidth - GUTTER);
const timeAt = ({ clientX }) => view.from + (clientX - canvas.getBoundingClientRect().left - GUTTER) * nsPerPixel();

function pointedAt(event, slackPixels = 1) {
  const time = timeAt(event);
  if (time < view.from) return null;
  return sliceAt(event.clientY - canvas.getBoundingClientRect().top, time, slackPixels * nsPerPixel());
}

function describeWhatIsRead() {
  const slice = view.cursor ?? (view.pointer && pointedAt(view.pointer));
  if (!slice) return hideTooltip();
  const { left, top } = canvas.getBoundingClientRect();
  const pixels = (clamp(middleOf(slice), view.from, view.to) - view.from) / nsPerPixel();
  const underCursor = { clientX: left + GUTTER + pixels, clientY: top + slice.row.top + slice.row.height };
  showTooltip(view.cursor ? underCursor : view.pointer, ...describeSlice(slice));
}

function drawTimeline() {
  paintTimeline(canvas, layout);
  byId("window").textContent = `${duration(view.to - view.from)} of ${duration(latest - earliest)}`;
  describeWhatIsRead();
}

function showWindow(from, to) {
  const length = clamp(to - from, NARROWEST_NS, latest - earliest);
  view.from = clamp(from, earliest, latest - length);
  view.to = view.from + length;
  const { row, index } = view.cursor ?? {};
  if (row && (row.ends[index] < view.from || row.starts[index] > view.to)) view.cursor = null;
  drawTimeline();
}

function showFromZero(from, to) {
  view.origin = from;
  showWindow(from, to);
}

function zoom(factor, centre = view.cursor ? middleOf(view.cursor) : (view.from + view.to) / 2) {
  const limited = Math.max(factor, NARROWEST_NS / (view.to - view.from));
  showWindow(centre + (view.from - centre) * limited, centre + (view.to - centre) * limited);
}

const pan = (pixels) => showWindow(view.from + pixels * nsPerPixel(), view.to + pixels * nsPerPixel());
const showAround = (time, length) => showWindow(time - length / 2, time + length / 2);

function readSlice(slice) {
  view.cursor = slice;
  if (slice) {
    const marker = byId("cursor-row");
    Object.assign(marker.style, { top: `${AXIS_HEIGHT + slice.row.top}px`, height: `${slice.row.height}px` });
    marker.scrollIntoView({ block: "nearest" });
    afterScrolling(describeWhatIsRead);
  }
  if (slice && !isWithin(slice, view.from, view.to)) showAround(middleOf(slice), view.to - view.from);
  else drawTimeline();
}

function pick(keys) {
  view.picked = new Set(keys);
  for (const body of document.querySelectorAll("[data-task]")) {
    body.classList.toggle("picked", view.picked.has(Number(body.dataset.task)));
  }
  byId("no-slices").hidden = !keys.length || keys.some((key) => key in labels);
  drawTimeline();
}

// Picks them and, unless one of their slices is easy to see already, goes to a long one.
function goTo(keys) {
  pick(keys);
  const inView = longestSlice(view.picked, view.from, view.to);
  if (inView?.length >= EASILY_SEEN_PIXELS * nsPerPixel()) return;
  const slice = inView ?? longestSlice(view.picked, earliest, latest);
  if (slice) showAround(middleOf(slice), 8 * slice.row.lengths[slice.index]);
}

for (const link of document.querySelectorAll("[data-pick]")) {
  link.addEventListener("click", () => goTo(JSON.parse(link.dataset.pick)));
}

function keyEntry(colour, text) {
  return html("span", {}, html("i", { class: "swatch", style: `background: ${colour}` }), text);
}

byId("timeline-key").append(
  ...keysOfKind("task").slice(0, 6).map((key) => keyEntry(taskColour(key), labels[key].name)),
  ...["serial", "overhead"].flatMap((kind) => keysOfKind(kind).slice(0, 1).map((key) => keyEntry(`var(--${kind})`, labels[key].name))),
);

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawTimeline);
if (opening) showFromZero(...opening);
keepDrawn(scroller, drawTimeline);
scroller.addEventListener("scroll", describeWhatIsRead, { passive: true });
