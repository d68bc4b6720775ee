"use strict";
// Painting the timeline on its canvas.

const GUTTER = lanes.some(({ name }) => name) ? 150 : 66;
const THINNEST_PICKED = 2;

function themeColours() {
  const style = getComputedStyle(document.documentElement);
  const names = ["ink", "muted", "rule", "tint", "serial", "overhead", "bad"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

function sliceColour(key, theme) {
  const colours = { serial: theme.serial, overhead: theme.overhead, call: "#6b7688", failed: theme.bad };
  return colours[labels[key].kind] ?? taskColour(key);
}

function paintAxis(pen, { from, to, width, height, toX, theme }) {
  const ticks = roundTicks([from - view.origin, to - view.origin], (width - GUTTER) / 110);
  const digits = 2 + Math.ceil(Math.log10(1 + (10 * Math.abs(to - view.origin)) / (to - from)));
  for (const tick of ticks) {
    const x = Math.round(toX(tick + view.origin));
    pen.fillStyle = theme.rule;
    pen.fillRect(x, 4, 1, height);
    pen.fillStyle = theme.muted;
    const text = tick ? duration(tick, Math.min(digits, 16)) : "0";
    if (x + 4 + pen.measureText(text).width < width) pen.fillText(text, x + 4, 10);
  }
}

function paintName(pen, { name, place, kind }, left, width, row) {
  if (row.height < 14) return;
  const texts = { task: [`${name}  ${place}`, name, name.split("_")[0]], serial: [name, "Serial"] }[kind] ?? [name];
  const text = texts.find((candidate) => pen.measureText(candidate).width < width - 12);
  pen.fillStyle = "#fff";
  if (text) pen.fillText(text, left + 6, row.top + row.height / 2 + 0.5);
}

// Slices thinner than a pixel are pooled: the pixel takes the colour of its longest, and is as
// solid as it was busy. The picked task's slices go on top, and are never too thin to see.
function paintRow(pen, row, { from, to, width, toX, theme }) {
  const paint = (key, left, length, solidity) => {
    const faded = view.picked !== null && view.picked !== key && row.thread >= 0;
    pen.globalAlpha = clamp(solidity, 0.25, 1) * (faded ? 0.18 : 1);
    pen.fillStyle = sliceColour(key, theme);
    pen.fillRect(left, row.top, length, row.height);
  };
  const pixels = new Map();
  const thinPicked = new Set();
  for (let index = firstAfter(row, from); row.starts[index] <= to; index++) {
    const key = row.labels[index];
    const left = Math.max(toX(row.starts[index]), GUTTER);
    const length = Math.min(toX(row.ends[index]), width) - left;
    const solidity = 1 - row.idle[index] / (row.lengths[index] || 1);
    if (key === view.picked && length < THINNEST_PICKED) {
      thinPicked.add(Math.floor(left));
    } else if (length >= 1) {
      paint(key, left, length > 4 ? length - 0.7 : length, solidity);
      if (length > 44 && row.counts[index] === 1) paintName(pen, labels[key], left, length, row);
    } else {
      const pixel = pixels.get(Math.floor(left)) ?? { key, longest: 0, busy: 0 };
      pixel.busy += length * solidity;
      if (length > pixel.longest) Object.assign(pixel, { key, longest: length });
      pixels.set(Math.floor(left), pixel);
    }
  }
  for (const [left, { key, busy }] of pixels) paint(key, left, 1, busy);
  for (const left of thinPicked) paint(view.picked, left, THINNEST_PICKED, 1);
  pen.globalAlpha = 1;
}

function paintCursor(pen, { row, index }, { width, toX, theme }) {
  const left = Math.max(toX(row.starts[index]), GUTTER);
  const length = Math.min(toX(row.ends[index]), width) - left;
  if (length < 0) return;
  Object.assign(pen, { strokeStyle: theme.ink, lineWidth: 2 });
  pen.strokeRect(left, row.top, Math.max(length, 1), row.height);
}

function paintUnknown(pen, { width, height, toX, theme }) {
  const left = Math.max(toX(keptUntil), GUTTER);
  const top = AXIS_HEIGHT + 20;
  pen.fillStyle = theme.rule;
  pen.fillRect(left, top, Math.max(width - left, 0), height - top);
  pen.fillStyle = theme.muted;
  pen.fillText("Chunks from here on were counted, but not kept", left + 10, top + 16);
}

function paintTimeline(canvas, { tracks, height }) {
  const width = canvas.parentElement.clientWidth;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(pen, { font: "12px Helvetica, Arial, sans-serif", textBaseline: "middle" });

  const { from, to } = view;
  const scene = { from, to, width, height, toX: linearScale([from, to], [GUTTER, width]), theme: themeColours() };
  for (const track of tracks) {
    pen.fillStyle = scene.theme.tint;
    pen.fillRect(GUTTER, track.top, width, track.height);
    pen.fillStyle = scene.theme.muted;
    pen.fillText(shortened(track.name, 22), 0, track.top + track.height / 2, GUTTER - 6);
  }
  paintAxis(pen, scene);
  if (keptUntil !== null) paintUnknown(pen, scene);
  for (const row of rows) paintRow(pen, row, scene);
  if (view.cursor) paintCursor(pen, view.cursor, scene);
}
