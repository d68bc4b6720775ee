"use strict";
// From a column of the sample sheet to groups of samples that are drawn alike.

// Okabe and Ito's colours, which stay apart for colour-blind readers.
const FEW_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const RAMP = [[70, 50, 150], [45, 115, 175], [35, 165, 145], [130, 200, 80], [245, 200, 35]];
const MOST_GROUPS = 20;
const RAMP_STEPS = 48;

// Each gives the path of a marker of radius r, from its centre.
const SHAPES = [
  (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  (r) => `m0 ${-1.3 * r}l${1.2 * r} ${2.1 * r}h${-2.4 * r}z`,
  (r) => `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
  (r) => `m0 ${-1.25 * r}l${1.25 * r} ${1.25 * r} ${-1.25 * r} ${1.25 * r} ${-1.25 * r} ${-1.25 * r}z`,
];

function rampColour(share) {
  const position = share * (RAMP.length - 1);
  const below = Math.min(Math.floor(position), RAMP.length - 2);
  const mix = (channel, index) => channel + (position - below) * (RAMP[below + 1][index] - channel);
  return `rgb(${RAMP[below].map(mix).map(Math.round).join(",")})`;
}

// Many groups run from cool to warm in the order of their names, so that kindred names look
// alike, and neighbours differ in shape.
function groupStyle(index, groups) {
  if (groups <= FEW_COLOURS.length) return { colour: FEW_COLOURS[index], shape: SHAPES[0] };
  const half = Math.ceil(groups / 2);
  const hue = index < half ? 265 - (115 * index) / (half - 1) : 408 - (88 * (index - half)) / (half - 1);
  const colour = `hsl(${Math.round(hue % 360)},68%,${index % 2 ? 42 : 52}%)`;
  return { colour, shape: SHAPES[index % SHAPES.length] };
}

const plainGroup = (label, colour, rows) => ({ label, colour, shape: SHAPES[0], rows });
const greyGroup = (...details) => ({ ...plainGroup(...details), grey: true });

function categoryGroups(levels, rowsOf) {
  const bySize = [...levels.keys()].sort((a, b) => rowsOf[b].length - rowsOf[a].length);
  const kept = levels.length > MOST_GROUPS ? MOST_GROUPS - 1 : levels.length;
  const groups = bySize.slice(0, kept).sort((a, b) => a - b).map((code, index) => (
    { label: levels[code], rows: rowsOf[code], ...groupStyle(index, kept) }
  ));
  const rest = bySize.slice(kept);
  if (rest.length) {
    groups.push(greyGroup(`${count(rest.length)} others`, "#c3c8d1", rest.flatMap((code) => rowsOf[code])));
  }
  return groups;
}

function rampGroups(numbers, rowsOf) {
  const toStep = linearScale([numbers[0], numbers.at(-1)], [0, RAMP_STEPS]);
  const groups = Array.from({ length: RAMP_STEPS + 1 }, (_, step) => (
    plainGroup(null, rampColour(step / RAMP_STEPS), [])
  ));
  numbers.forEach((number, code) => {
    for (const row of rowsOf[code]) groups[Math.round(toStep(number))].rows.push(row);
  });
  return groups;
}

// Groups with a label appear in the legend.
function groupsOf(colouring) {
  if (!colouring) return [plainGroup(null, FEW_COLOURS[0], [...data.samples.keys()])];
  const { levels, codes, numbers } = colouring;
  const rowsOf = levels.map(() => []);
  const missing = [];
  codes.forEach((code, row) => (rowsOf[code] ?? missing).push(row));
  const groups = numbers ? rampGroups(numbers, rowsOf) : categoryGroups(levels, rowsOf);
  if (missing.length) groups.push(greyGroup("missing", "#8b93a1", missing));
  return groups;
}
