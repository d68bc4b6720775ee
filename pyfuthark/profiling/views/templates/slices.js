"use strict";
// The timeline's rows of slices: where they stand, and which slice is at a given time.

const { labels, lanes, rows, keptUntil, opening } = recorded.timeline;
const AXIS_HEIGHT = 22;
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
  let top = AXIS_HEIGHT;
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
const sliceOf = (row, index) => ({ row, index, key: row.labels[index] });

function nearestSlice(row, time) {
  const next = Math.min(firstAfter(row, time), row.starts.length - 1);
  const previousIsNearer = next > 0 && time - row.ends[next - 1] < row.starts[next] - time;
  return sliceOf(row, previousIsNearer ? next - 1 : next);
}

// The slice with this key of which most lies between two times, or null.
function longestSlice(key, from, to) {
  let best = null;
  for (const row of rows) {
    for (let index = firstAfter(row, from); row.starts[index] <= to; index++) {
      const length = Math.min(row.ends[index], to) - Math.max(row.starts[index], from);
      if (row.labels[index] === key && length > (best?.length ?? -1)) best = { ...sliceOf(row, index), length };
    }
  }
  return best;
}

function describeSlice({ row, index, key }) {
  const { kind, name, place, error } = labels[key];
  const busy = duration(row.lengths[index] - row.idle[index]);
  if (row.counts[index] > 1) {
    const facts = [["mostly", name], ["busy", busy], ["over", duration(row.lengths[index])]];
    return [`${count(row.counts[index])} merged slices`, facts];
  }
  const facts = [["took", busy]];
  if (place) facts.unshift(["in", place]);
  if (kind === "failed") facts.push(["failed", error || "yes"]);
  if (kind === "task") {
    const [first, iterations] = [row.first[index], row.iterations[index]];
    facts.push(["iterations", `${count(iterations)}, from ${count(first)}`], ["thread", String(row.thread)]);
  }
  return [name, facts];
}
