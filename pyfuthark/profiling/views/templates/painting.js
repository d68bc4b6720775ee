"use strict";
// Painting the timeline on its canvas.

const GUTTER = lanes.some(({ name }) => name) ? 150 : 70;
const AXIS_HEIGHT = 22;
const LOWEST_PICKED = 8;
const FADED = 0.18;

function themeColours() {
  const style = getComputedStyle(document.documentElement);
  const names = ["ink", "muted", "rule", "tint", "serial", "overhead", "conversion", "bad"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

function sliceColour(key, theme) {
  const colours = { serial: theme.serial, overhead: theme.overhead, conversion: theme.conversion, call: "#6b7688", failed: theme.bad };
  return colours[labels[key].kind] ?? taskColour(key);
}

// The times go on a canvas of their own, which stays in view while the threads scroll.
function paintAxis(axisPen, pen, { from, to, width, height, toX, theme }) {
  const ticks = roundTicks([from - view.origin, to - view.origin], (width - GUTTER) / 110);
  const digits = 2 + Math.ceil(Math.log10(1 + (10 * Math.abs(to - view.origin)) / (to - from)));
  for (const tick of ticks) {
    const x = Math.round(toX(tick + view.origin));
    pen.fillStyle = axisPen.fillStyle = theme.rule;
    pen.fillRect(x, 0, 1, height);
    axisPen.fillRect(x, 4, 1, AXIS_HEIGHT);
    axisPen.fillStyle = theme.muted;
    const text = tick ? duration(tick, Math.min(digits, 16)) : "0";
    if (x + 4 + axisPen.measureText(text).width < width) axisPen.fillText(text, x + 4, 10);
  }
}

function paintName(pen, { name, place, kind }, left, width, row) {
  if (row.height < 14) return;
  const texts = { task: [`${name}  ${place}`, name, name.split("_")[0]], serial: [name, "Serial"] }[kind] ?? [name];
  const text = texts.find((candidate) => pen.measureText(candidate).width < width - 12);
  pen.fillStyle = "#fff";
  if (text) pen.fillText(text, left + 6, row.top + row.height / 2 + 0.5);
}

const isFaded = (key, row) => view.picked.size > 0 && !view.picked.has(key) && row.thread >= 0;

// A pixel that several things share is a stack of them, as solid as it was busy. What was picked
// goes on top, and is never too small to see.
function paintPixel(pen, row, left, shares, theme) {
  const busy = [...shares.values()].reduce((a, b) => a + b);
  const picked = [...shares].filter(([key]) => view.picked.has(key));
  let top = row.top;
  for (const [key, share] of [...shares].sort((a, b) => a[0] - b[0])) {
    pen.globalAlpha = clamp(busy, 0.25, 1) * (isFaded(key, row) ? FADED : 1);
    pen.fillStyle = sliceColour(key, theme);
    pen.fillRect(left, top, 1, (row.height * share) / busy);
    top += (row.height * share) / busy;
  }
  if (!picked.length) return;
  const pickedShare = picked.reduce((sum, [, share]) => sum + share, 0) / busy;
  pen.globalAlpha = 1;
  pen.fillStyle = sliceColour(picked[0][0], theme);
  pen.fillRect(left - 1, row.top, 2, Math.max(row.height * pickedShare, LOWEST_PICKED));
}

function paintRow(pen, row, { from, to, width, toX, theme }) {
  const pixels = new Map(); // for each, the share of it that each key fills
  for (let index = firstAfter(row, from); row.starts[index] <= to; index++) {
    const key = row.labels[index];
    const [left, right] = [Math.max(toX(row.starts[index]), GUTTER), Math.min(toX(row.ends[index]), width)];
    if (right - left >= 2 && !isMerged(row, index)) {
      pen.globalAlpha = isFaded(key, row) ? FADED : 1;
      pen.fillStyle = sliceColour(key, theme);
      pen.fillRect(left, row.top, right - left - (right - left > 4 ? 0.7 : 0), row.height);
      if (right - left > 44) paintName(pen, labels[key], left, right - left, row);
      continue;
    }
    const solidity = 1 - row.idle[index] / (row.lengths[index] || 1);
    for (let x = Math.floor(left); x < right; x++) {
      const shares = pixels.get(x) ?? pixels.set(x, new Map()).get(x);
      shares.set(key, (shares.get(key) ?? 0) + solidity * (Math.min(right, x + 1) - Math.max(left, x)));
    }
  }
  for (const [left, shares] of pixels) paintPixel(pen, row, left, shares, theme);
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
  const top = 20;
  pen.fillStyle = theme.rule;
  pen.fillRect(left, top, Math.max(width - left, 0), height - top);
  pen.fillStyle = theme.muted;
  pen.fillText("Chunks from here on were counted, but not kept", left + 10, top + 16);
}

function blankPen(canvas, width, height) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  return Object.assign(pen, { font: "12px Helvetica, Arial, sans-serif", textBaseline: "middle" });
}

function paintTimeline(canvas, { tracks, height }) {
  const width = canvas.parentElement.clientWidth;
  const pen = blankPen(canvas, width, height);
  const { from, to } = view;
  const scene = { from, to, width, height, toX: linearScale([from, to], [GUTTER, width]), theme: themeColours() };
  for (const track of tracks) {
    pen.fillStyle = scene.theme.tint;
    pen.fillRect(GUTTER, track.top, width, track.height);
    pen.fillStyle = scene.theme.muted;
    pen.fillText(shortened(track.name, 22), 4, track.top + track.height / 2, GUTTER - 8);
  }
  paintAxis(blankPen(byId("time-axis"), width, AXIS_HEIGHT), pen, scene);
  if (keptUntil !== null) paintUnknown(pen, scene);
  for (const row of rows) paintRow(pen, row, scene);
  if (view.cursor) paintCursor(pen, view.cursor, scene);
}
