"use strict";
// The timeline's rows of slices: where they stand, and which slice is at a given time.

const { labels, lanes, rows, keptUntil, opening } = recorded.timeline;
const TASK_COLOURS = [
  "#3b82d6", "#2aa58a", "#e58a2e", "#d9589a", "#7fae3a", "#35b3d1", "#c9a227", "#d65c4f", "#a9744f", "#4f8f9c",
];
// Keys count from the task with most work. Minor tasks are grey, so that a colour means one task.
const taskColour = (key) => TASK_COLOURS[key] ?? ["#8793a5", "#a0a9b7"][key % 2];

function duration(ns, digits = 3) {
  const [unit, length] = [["s", 1e9], ["ms", 1e6], ["µs", 1e3]].find(([, size]) => Math.abs(ns) >= size) ?? ["ns", 1];
  return `${Number((ns / length).toPrecision(digits))} ${unit}`;
}

for (const row of rows) {
  let time = 0;
  row.starts = row.steps.map((step) => (time += step));
  row.ends = row.starts.map((start, index) => start + row.lengths[index]);
}

// A track is a thread, or the calls (thread -1). A thread that ran nothing still has its track.
function layOutTracks() {
  const tracks = [];
  const threadHeight = clamp(Math.floor(320 / lanes.reduce((sum, lane) => sum + lane.threads, 0)), 12, 34);
  let top = 0;
  lanes.forEach(({ name, threads }, lane) => {
    for (let thread = -1; thread < threads; thread++) {
      const track = { name: thread < 0 ? name || "calls" : `thread ${thread}`, top };
      for (const row of rows.filter((row) => row.lane === lane && row.thread === thread)) {
        const first = thread < 0 ? 18 : threadHeight;
        const nested = Math.min(threadHeight, 16);
        row.top = track.top + (row.depth ? first + 1 + (row.depth - 1) * (nested + 1) : 0);
        row.height = row.depth ? nested : first;
        top = row.top + row.height;
      }
      top = Math.max(top, track.top + (thread < 0 ? 18 : threadHeight));
      tracks.push({ ...track, height: top - track.top });
      top += threadHeight > 16 ? 5 : 2;
    }
  });
  return { tracks, height: top };
}

// The first slice of a row that ends at or after `time`.
function firstAfter(row, time) {
  let [low, high] = [0, row.ends.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (row.ends[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// `slack` lets the pointer hit a slice that is thinner than a pixel.
function sliceAt(y, time, slack) {
  const row = rows.find(({ top, height }) => top <= y && y <= top + height);
  if (!row) return null;
  const next = firstAfter(row, time);
  const index = [next, next - 1].find((i) => row.starts[i] <= time + slack && row.ends[i] >= time - slack);
  return index === undefined ? null : sliceOf(row, index);
}

const middleOf = ({ row, index }) => (row.starts[index] + row.ends[index]) / 2;
const isWithin = ({ row, index }, from, to) => row.ends[index] > from && row.starts[index] < to;
const sliceOf = (row, index) => ({ row, index, key: row.labels[index] });
const isMerged = (row, index) => row.counts[index] > 1 || row.idle[index] > 0;

// Of the row's slices between `from` and `to`, the one nearest to `time`, if there is any.
function nearestSlice(row, time, from, to) {
  const next = firstAfter(row, time);
  const distance = ({ index }) => Math.max(row.starts[index] - time, time - row.ends[index]);
  const near = [next, next - 1].map((index) => sliceOf(row, index)).filter((slice) => isWithin(slice, from, to));
  return near.sort((a, b) => distance(a) - distance(b))[0];
}

// The slice with one of these keys of which most lies between two times, or null.
function longestSlice(keys, from, to) {
  let best = null;
  for (const row of rows) {
    for (let index = firstAfter(row, from); row.starts[index] <= to; index++) {
      const length = Math.min(row.ends[index], to) - Math.max(row.starts[index], from);
      if (keys.has(row.labels[index]) && length > (best?.length ?? -1)) best = { ...sliceOf(row, index), length };
    }
  }
  return best;
}

// A block of merged slices has a part for each thing that ran in it.
function describeBlock(row, index) {
  const busy = new Map();
  let slices = 0;
  for (let part = row.starts.indexOf(row.starts[index]); row.starts[part] === row.starts[index]; part++) {
    const { name } = labels[row.labels[part]];
    busy.set(name, (busy.get(name) ?? 0) + row.lengths[part] - row.idle[part]);
    slices += row.counts[part];
  }
  const longest = [...busy].sort((a, b) => b[1] - a[1]).slice(0, 6).map(([name, ns]) => [name, duration(ns)]);
  return [`${count(slices)} merged slices`, [["over", duration(row.lengths[index])], ...longest]];
}

function describeSlice({ row, index, key }) {
  if (isMerged(row, index)) return describeBlock(row, index);
  const { kind, name, place, error, caller, after, before } = labels[key];
  const around = [["in", place], ["from", caller], ["after", after], ["before", before]].filter(([, text]) => text);
  const facts = [...around, ["took", duration(row.lengths[index])]];
  if (kind === "failed") facts.push(["failed", error || "yes"]);
  if (kind === "task") {
    const [first, iterations] = [row.first[index], row.iterations[index]];
    facts.push(["iterations", `${count(iterations)}, from ${count(first)}`], ["thread", String(row.thread)]);
  }
  return [name, facts];
}
