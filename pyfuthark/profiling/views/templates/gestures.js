"use strict";
// Working the timeline by mouse, touch and keyboard.

const FINGER_PIXELS = 8;
const pressedAt = new Map(); // each pressed pointer's x
let dragged = 0;

function togglePick(slice) {
  const pickable = ["task", "serial"].includes(labels[slice?.key]?.kind);
  pick(pickable && !view.picked.has(slice.key) ? [slice.key] : []);
}

// One pointer drags the time under it along. Two keep the time under each, which zooms.
function drag({ pointerId, clientX }) {
  const last = pressedAt.get(pointerId);
  const other = [...pressedAt].find(([id]) => id !== pointerId)?.[1];
  dragged += Math.abs(last - clientX);
  pressedAt.set(pointerId, clientX);
  if (other === undefined) return pan(last - clientX);
  const apart = (x) => Math.max(Math.abs(x - other), 2 * FINGER_PIXELS);
  zoom(apart(last) / apart(clientX), timeAt({ clientX: other }));
}

canvas.addEventListener("pointerdown", (event) => {
  if (!pressedAt.size) dragged = 0;
  pressedAt.set(event.pointerId, event.clientX);
  canvas.setPointerCapture(event.pointerId);
  view.cursor = view.pointer = null;
});
canvas.addEventListener("lostpointercapture", (event) => pressedAt.delete(event.pointerId));
canvas.addEventListener("pointermove", (event) => {
  if (pressedAt.has(event.pointerId)) return drag(event);
  view.pointer = event;
  if (view.cursor) readSlice(null);
  else describeWhatIsRead();
});
canvas.addEventListener("pointerleave", () => {
  view.pointer = null;
  describeWhatIsRead();
});
canvas.addEventListener("pointerup", (event) => {
  const byFinger = event.pointerType === "touch";
  if (dragged > (byFinger ? FINGER_PIXELS : 3) || pressedAt.size > 1 || event.button) return;
  const slice = pointedAt(event, byFinger ? FINGER_PIXELS : 1);
  if (byFinger) Object.assign(view, { cursor: slice, column: timeAt(event) });
  else view.pointer = event;
  togglePick(slice);
});
canvas.addEventListener("dblclick", (event) => {
  const slice = pointedAt(event);
  if (slice) showFromZero(slice.row.starts[slice.index], slice.row.ends[slice.index]);
});
// A plain scroll is left to the page. Browsers report a touchpad's pinch as Ctrl+scroll.
canvas.addEventListener("wheel", (event) => {
  if (event.ctrlKey || event.metaKey) zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), timeAt(event));
  else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX);
  else return;
  event.preventDefault();
}, { passive: false });

// The window of time stays, so rows that have nothing in it are passed over.
function stepAcrossRows(step) {
  const { cursor, from, to } = view;
  if (!cursor) view.column = (from + to) / 2;
  const place = cursor ? rows.indexOf(cursor.row) : -1;
  const onward = step > 0 || !cursor ? rows.slice(place + 1) : rows.slice(0, place).reverse();
  const slice = onward.map((row) => nearestSlice(row, clamp(view.column, from, to), from, to)).find(Boolean);
  if (slice) readSlice(slice);
}

function stepAlongRow(step) {
  if (!view.cursor) return pan(100 * step);
  const { row, index } = view.cursor;
  readSlice(sliceOf(row, clamp(index + step, 0, row.starts.length - 1)));
  view.column = middleOf(view.cursor);
}

const KEYS = {
  "+": () => zoom(0.5),
  "=": () => zoom(0.5),
  "-": () => zoom(2),
  ArrowLeft: () => stepAlongRow(-1),
  ArrowRight: () => stepAlongRow(1),
  ArrowUp: () => stepAcrossRows(-1),
  ArrowDown: () => stepAcrossRows(1),
  Enter: () => togglePick(view.cursor),
  Escape: () => readSlice(null),
};
onKeys(canvas, KEYS);
canvas.addEventListener("blur", () => readSlice(null));
byId("zoom-in").addEventListener("click", KEYS["+"]);
byId("zoom-out").addEventListener("click", KEYS["-"]);
byId("zoom-all").addEventListener("click", () => showFromZero(earliest, latest));
