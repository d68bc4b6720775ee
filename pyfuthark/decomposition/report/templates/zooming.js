"use strict";
// Each plot's zoom, which lasts until its axes change. It is the ranges of x and y, or null for all.

// By plot: its `axes`, the user's `ranges`, and whether they are `widened` to take in what is marked.
const zooms = new Map();
const axesOf = ({ x, y }) => `${x.name} ${y.name}`;
const rangesOf = (plot) => [plot.layout.xaxis.range, plot.layout.yaxis.range].map((range) => [...range]);
const pointOf = ({ x, y }, row) => [x.values[row], y.values[row]];
const within = (ranges, point) => !ranges || ranges.every(([low, high], axis) => low <= point[axis] && point[axis] <= high);

function setZoom(plot, scene, ranges) {
  zooms.set(plot.id, { axes: axesOf(scene), ranges, widened: false });
}

function ownZoom(plot, scene) {
  if (zooms.get(plot.id)?.axes !== axesOf(scene)) setZoom(plot, scene, null);
  return zooms.get(plot.id).ranges;
}

// A new mark is brought into view. The user's own zoom comes back when it is cleared.
function widenZooms() {
  for (const zoom of zooms.values()) zoom.widened = true;
}

function shownZoom(plot, scene, marks) {
  const ranges = ownZoom(plot, scene);
  if (!ranges || !zooms.get(plot.id).widened) return ranges;
  const points = markedRows(scene, marks).map((row) => pointOf(scene, row));
  return ranges.map((range, axis) => {
    const [low, high] = extent([...range, ...points.map((point) => point[axis])]);
    const pad = 0.05 * (high - low);
    return [low < range[0] ? low - pad : low, high > range[1] ? high + pad : high];
  });
}

// The ranges after + or -, about the point `centre` if there is one, or after 0.
function zoomed(plot, key, centre) {
  if (key === "0") return null;
  const factor = key === "-" ? 1.6 : 1 / 1.6;
  return rangesOf(plot).map(([low, high], axis) => {
    const [middle, half] = [centre?.[axis] ?? (low + high) / 2, (factor * (high - low)) / 2];
    return [middle - half, middle + half];
  });
}

function panned(plot, direction) {
  return rangesOf(plot).map((range, axis) => range.map((end) => end + 0.2 * direction[axis] * (range[1] - range[0])));
}
