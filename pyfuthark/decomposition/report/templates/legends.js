"use strict";
// A scene's legend: on the page as buttons, which a keyboard can reach, and in a saved figure as
// plotly's own.

const MOST_LINES_BESIDE = 22;
// Plotly's symbols, in a box from -6 to 6.
const OUTLINES = {
  circle: "M5 0A5 5 0 1 1 -5 0A5 5 0 1 1 5 0", square: "M-5-5H5V5H-5Z", "triangle-up": "M-6 4H6L0-6Z", diamond: "M0-6L6 0L0 6L-6 0Z",
  cross: "M-2-6H2V-2H6V2H2V6H-2V2H-6V-2H-2Z", "triangle-down": "M-6-4H6L0 6Z", x: "M0-3L3-6L6-3L3 0L6 3L3 6L0 3L-3 6L-6 3L-3 0L-6-3L-3-6Z",
  star: "M0-6L1.5-2H6L2.4.8L3.7 5.4L0 2.6L-3.7 5.4L-2.4.8L-6-2H-1.5Z", pentagon: "M0-5.5L5.5-1.5L3.4 5H-3.4L-5.5-1.5Z",
  hourglass: "M-5-5H5L-5 5H5Z", bowtie: "M-5-5V5L5-5V5Z", hexagram: "M0-6L1.7-3H5.2L3.5 0L5.2 3H1.7L0 6L-1.7 3H-5.2L-3.5 0L-5.2-3H-1.7Z",
};

// Lists of entries, each with a title. An entry has the `key` that hides it, and its samples' `rows`.
function legendLists(scene) {
  const { traces, labels } = colouringOf(scene);
  const colours = labels.flatMap((label, rank) => {
    const own = traces.filter((trace) => trace.legendrank === rank + 1);
    if (label === null || !own.length) return [];
    const { color, symbol, line, opacity } = own[0].marker;
    // With no colour, the groups are the fitted and the new samples, and need their whole look.
    const look = !scene.colour && !scene.fittedOnly && { line, opacity };
    const marker = { color: Array.isArray(color) ? GREY : color, symbol: scene.symbol ? "circle" : symbol, ...look };
    return { key: own[0].legendgroup, label, marker, rows: own.flatMap((trace) => trace.rows), split: true };
  });
  const shapes = (scene.symbol?.shapes ?? []).map((symbol, code) => ({
    key: `shape ${code}`, label: scene.symbol.levels[code] ?? "missing", marker: { symbol, color: GREY },
    rows: allRows.filter((row) => shapeCode(scene.symbol, row) === code),
  }));
  const parts = scene.colour && !scene.fittedOnly && data.parts.length ? [
    { key: "part new", label: "new, outlined", marker: data.parts[0], rows: allRows.slice(data.fitted) },
    { key: "part fitted", label: "fitted, pale", marker: data.parts[1], rows: allRows.slice(0, data.fitted) },
  ] : [];
  const outliers = { key: "outliers", label: "outlier", marker: data.outliers.marker, rows: data.outliers.rows };
  const lists = [
    { title: scene.colour?.colouring.layout.coloraxis?.colorbar ? "" : scene.colour?.name ?? "", entries: colours },
    { title: scene.symbol?.name, entries: shapes },
    { title: "", entries: [...parts, outliers] },
  ];
  return keeping(lists, (_, row) => holds(scene, row));
}

// The lists with only the samples that are wanted, and without what that leaves empty.
function keeping(lists, wanted) {
  const kept = (entry) => ({ ...entry, rows: entry.rows.filter((row) => wanted(entry, row)) });
  const thinned = lists.map(({ title, entries }) => ({ title, entries: entries.map(kept).filter(({ rows }) => rows.length) }));
  return thinned.filter(({ entries }) => entries.length);
}

function shownLists(scene) {
  const shown = new Set(shownRows(scene));
  return keeping(legendLists(scene), ({ key }, row) => shown.has(row) && !scene.hidden.has(key));
}

function entryText({ label, rows, split }) {
  const fitted = rows.filter((row) => row < data.fitted).length;
  const both = split && fitted && fitted < rows.length;
  return `${label} (${both ? `${counted(fitted)} + ${counted(rows.length - fitted)} new` : counted(rows.length)})`;
}

// The figure with a colour bar, and with legends of what it shows.
function withLegends({ traces, layout }, scene) {
  const wrapped = (text) => folded(text, 40);
  const legends = shownLists(scene).map(({ title, entries }, index) => {
    const name = `legend${index ? index + 1 : ""}`;
    const key = (entry) => ({ type: "scatter", mode: "markers", x: [null], y: [null], legend: name, name: wrapped(entryText(entry)), marker: structuredClone(entry.marker) });
    return { name, title: wrapped(title), keys: entries.map(key) };
  });
  if (layout.coloraxis?.colorbar) layout.coloraxis.showscale = true;
  return { traces, layout, legends };
}

function swatch({ symbol = "circle", color, line, opacity = 1 }) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  const open = symbol.endsWith("-open");
  svg.setAttribute("viewBox", "-7 -7 14 14");
  path.setAttribute("d", OUTLINES[symbol.replace("-open", "")]);
  Object.assign(path.style, { opacity, fill: open ? "none" : color, stroke: open ? color : line?.color === INK ? "var(--ink)" : "none", strokeWidth: 1.4 });
  svg.append(path);
  return svg;
}

function ramp({ name, levels, colouring }) {
  const stops = colouring.layout.coloraxis.colorscale.map(([at, colour]) => `${colour} ${100 * at}%`);
  const [low, high] = [levels[0], levels.at(-1)].map(Number);
  // Enough digits to tell the ends apart.
  const digits = Math.min(3 + Math.max(0, Math.ceil(Math.log10(Math.abs(high) / (high - low))) || 0), 10);
  const ticks = (low === high ? [low] : [low, (low + high) / 2, high]).map((value) => {
    const plain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e15);
    return element("span", {}, value.toLocaleString("en", { maximumSignificantDigits: digits, notation: plain ? "compact" : "scientific" }));
  });
  const background = low === high ? colouring.layout.coloraxis.colorscale[2][1] : `linear-gradient(90deg, ${stops})`;
  return element("div", { className: "ramp" }, element("h3", {}, name), element("div", { style: `background: ${background}` }), element("p", {}, ...ticks));
}

// `changed` is called when the user has changed what the scene hides.
function drawLegend(box, scene, changed) {
  const lists = paper.printing ? shownLists(scene) : legendLists(scene);
  const button = (entry, { entries }) => {
    const made = element("button", { value: entry.key }, swatch(entry.marker), element("span", {}, entryText(entry)));
    made.onclick = ({ shiftKey, detail }) => {
      // The first click of a double click has already hidden or shown it.
      if (detail === 2 || !shiftKey) toggle(scene.hidden, entry.key);
      if (detail === 2 || shiftKey) isolate(scene.hidden, entry.key, entries);
      changed();
    };
    return made;
  };
  const showAll = element("button", { className: "name on-screen", value: "" }, "Show all");
  showAll.onclick = () => {
    box.querySelector("button").focus();
    scene.hidden.clear();
    changed();
  };
  const hasRamp = colouringOf(scene).layout.coloraxis?.colorbar && scene.colour.levels.length;
  box.replaceChildren(...(hasRamp ? [ramp(scene.colour)] : []), ...lists.map((list) => {
    const widest = Math.min(Math.max(...list.entries.map((entry) => entryText(entry).length)), 44);
    const buttons = element("div", { className: "entries", style: `--widest: ${widest + 5}ch` }, ...list.entries.map((entry) => button(entry, list)));
    const size = list.entries.length > 10 ? element("small", {}, ` ${list.entries.length} groups`) : "";
    return element("div", { role: "group", ariaLabel: list.title }, ...(list.title ? [element("h3", {}, list.title, size)] : []), buttons);
  }), showAll);
  const lines = lists.flatMap(({ entries }) => entries).reduce((sum, entry) => sum + Math.ceil(entryText(entry).length / 32), 2 * lists.length);
  box.parentElement.classList.toggle("long", lines + (hasRamp ? 3 : 0) > MOST_LINES_BESIDE);
}

// The buttons stay where they are, and so keep the focus.
function showWhatIsHidden(box, { hidden }) {
  for (const button of box.querySelectorAll(".entries button")) button.ariaPressed = !hidden.has(button.value);
  box.lastChild.style.visibility = hidden.size ? "" : "hidden";
}

function toggle(hidden, key) {
  if (!hidden.delete(key)) hidden.add(key);
}

// Hides the others of its kind or, if it is alone already, brings them back.
function isolate(hidden, key, entries) {
  const others = entries.map((entry) => entry.key).filter((other) => other !== key && other.split(" ")[0] === key.split(" ")[0]);
  const alone = !hidden.has(key) && others.every((other) => hidden.has(other));
  hidden.delete(key);
  for (const other of others) hidden[alone ? "delete" : "add"](other);
}
