"use strict";
// Finding samples by name, and saying what is known of them.

// Letters that Unicode does not take apart into a plain letter and an accent.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ð: "d", ħ: "h", ı: "i", þ: "th", ß: "ss", æ: "ae", œ: "oe" };

// Without case or accents, and with one kind of separator.
function plainly(text) {
  const bare = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replace(/[\s_\p{Pd}]/gu, " ");
  return bare.replace(/[^ -~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

let plainNames;

// The sample of exactly that name if there is one, as it was typed if possible; else any part.
function matching(query) {
  if (!query) return [];
  plainNames ??= data.samples.map(plainly);
  const [lower, plain] = [query.toLowerCase(), plainly(query)];
  const partly = allRows.filter((row) => plainNames[row].includes(plain));
  const tests = [(row) => data.samples[row] === query, (row) => data.samples[row].toLowerCase() === lower, (row) => plainNames[row] === plain];
  return tests.map((test) => partly.filter(test)).find((found) => found.length) ?? partly;
}

// What the search found, and what would keep a marked sample out of sight.
function searchStatus(view, plot) {
  const marked = markedRows(view, view);
  const said = [];
  const some = (rows) => (marked.length === 1 ? "It is" : `${counted(rows.length)} of them ${rows.length === 1 ? "is" : "are"}`);
  if (!view.find) return "";
  if (!view.found.length) return `No sample matches “${view.find}”.`;
  if (view.found.length === 1) said.push(`Found ${data.samples[view.found[0]]}.`);
  else said.push(`${counted(view.found.length)} samples match “${view.find}”. Enter goes from one to the next.`);
  const shown = new Set(shownRows(view));
  const hidden = new Set(marked.filter((row) => !shown.has(row)));
  if (hidden.size) {
    const hides = ({ key, rows }) => key !== "outliers" && view.hidden.has(key) && rows.some((row) => hidden.has(row));
    const labels = legendLists(view).flatMap(({ entries }) => entries.filter(hides)).map(({ label }) => `“${label}”`);
    said.push(`${some([...hidden])} hidden in the legend (${labels.slice(0, 3).join(", ")}${labels.length > 3 ? ", …" : ""}), and drawn only for this search.`);
  }
  const outside = marked.filter((row) => !within(ownZoom(plot, view), pointOf(view, row)));
  if (outside.length) said.push(`${some(outside)} outside the zoom${zooms.get(plot.id).widened ? ", which is widened for this search" : ""}.`);
  return said.join(" ");
}

function sampleDetails(view, close) {
  const row = view.chosen;
  const axes = [...new Set([view.x, view.y]), ...(data.distances ?? [])].filter((axis) => axis.values[row] !== null);
  const batch = data.correction?.batch;
  const columns = batch && row < data.fitted && !data.columns.some(({ name }) => name === batch.name) ? [batch, ...data.columns] : data.columns;
  const facts = [
    ...axes.map(({ name, values }) => [name, String(Number(values[row].toPrecision(4)))]),
    ...columns.map((column) => [column.name, levelOf(column, row)]),
  ];
  const part = data.fitted === names.length ? [] : [element("i", {}, row < data.fitted ? "fitted" : "new")];
  const flag = data.outliers.rows.includes(row) ? [element("span", { className: "tag" }, "outlier")] : [];
  const cells = facts.map(([name, value]) => element("span", {}, element("i", {}, name), ` ${value}`));
  return [
    element("div", { id: "sample" }, element("strong", {}, data.samples[row]), ...part, ...flag, ...cells),
    element("button", { id: "close", ariaLabel: "Clear the chosen sample", title: "Clear (Escape)", onclick: close }, "×"),
  ];
}
