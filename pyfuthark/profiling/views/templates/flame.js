"use strict";
// The flame graph. A call is a box under its caller, as wide as its time or its allocated bytes.

function drawFlameGraph(whole) {
  const ROW_PIXELS = matchMedia("(pointer: coarse)").matches ? 32 : 24;
  const NARROWEST_PIXELS = 2;
  const [graph, search] = [byId("flame"), byId("flame-search")];
  const root = whole.children.length === 1 ? whole.children[0] : whole;
  (function adopt(call, parent) {
    Object.assign(call, { parent, depth: parent ? parent.depth + 1 : 0 });
    for (const child of call.children) adopt(child, call);
  })(root, null);
  const state = { measure: root.ns ? "ns" : "bytes", zoomed: root, chosen: root };

  const amount = (thing) => thing[state.measure];
  const largestFirst = (things) => things.filter(amount).sort((a, b) => amount(b) - amount(a));
  const percent = (part) => `${((100 * part) / amount(root)).toFixed(1)}%`;
  const quantity = (thing) => (state.measure === "ns" ? duration(thing.ns) : size(thing.bytes));
  const lineage = (call) => (call ? [...lineage(call.parent), call] : []);
  const sitesOf = (call) => call.sites.map(({ label }) => label).join(" → ");

  function matches(call) {
    const sought = search.value.trim().toLowerCase();
    return sought !== "" && [call.name, sitesOf(call)].some((text) => text.toLowerCase().includes(sought));
  }

  // A match inside another is counted with the outer one.
  const outerMatches = (call) => (matches(call) ? [call] : largestFirst(call.children).flatMap(outerMatches));

  function facts(call) {
    const rows = [["share", percent(amount(call))], [state.measure === "ns" ? "time" : "allocated", quantity(call)]];
    if (state.measure === "ns") rows.push(["samples", count(call.samples)]);
    return call.sites.length ? [...rows, ["called at", sitesOf(call)]] : rows;
  }

  function box(call, left, width) {
    const hue = [...call.name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 997, 0);
    const element = html("div", {
      class: `call ${call.kind}`, role: "treeitem", "aria-level": call.depth + 1,
      "aria-label": [call.name, ...facts(call).map((row) => row.join(" "))].join(", "),
      style: `left: ${left}px; width: ${width}px; top: ${call.depth * ROW_PIXELS}px; height: ${ROW_PIXELS}px; --shade: ${hue % 40}`,
    });
    if (width > 28) element.append(html("b", {}, call.name), ` ${percent(amount(call))}`);
    if (width > 28 && call.sites.length) element.append(html("span", {}, ` ${sitesOf(call)}`));
    if (call === state.chosen) Object.assign(element, { id: "chosen-call", ariaSelected: "true" });
    element.classList.toggle("outer", call.depth < state.zoomed.depth);
    element.classList.toggle("match", matches(call));
    element.addEventListener("click", () => show(call, call));
    element.addEventListener("pointermove", (event) => event.pointerType === "touch" || showTooltip(event, call.name, facts(call)));
    return element;
  }

  function* boxesFrom(call, left, scale) {
    yield [call, left, amount(call) * scale];
    for (const child of largestFirst(call.children)) {
      if (amount(child) * scale >= NARROWEST_PIXELS) yield* boxesFrom(child, left, scale);
      left += amount(child) * scale;
    }
  }

  function describeChosen() {
    const call = state.chosen;
    const link = ({ label, anchor }) => (anchor ? html("a", { href: `#${anchor}` }, label) : label);
    const code = ({ anchor }) => byId(anchor)?.querySelector("code").cloneNode(true) ?? "";
    const quote = (words, line) => html("p", { class: "quote" }, html("span", { class: "hint" }, words), link(line), "\u2002", code(line));
    const samples = state.measure === "ns" ? `, from ${count(call.samples)} of ${count(root.samples)} samples` : "";
    byId("flame-call").replaceChildren(
      html("p", {}, html("b", {}, call.name), ` ${percent(amount(call))}, ${quantity(call)}${samples}`),
      ...call.sites.map((site) => quote("called at", site)),
      ...largestFirst(call.lines).slice(0, 4).map((line) => quote(percent(amount(line)), line)),
    );
  }

  function draw() {
    const width = graph.clientWidth;
    const callers = lineage(state.zoomed.parent).map((call) => [call, 0, width]);
    const boxes = [...callers, ...boxesFrom(state.zoomed, 0, width / amount(state.zoomed))];
    graph.replaceChildren(...boxes.map((placed) => box(...placed)));
    graph.style.height = `${(1 + Math.max(...boxes.map(([call]) => call.depth))) * ROW_PIXELS}px`;
    const found = outerMatches(root);
    const sum = found.reduce((total, call) => total + amount(call), 0);
    graph.classList.toggle("searched", search.value.trim() !== "");
    byId("flame-found").textContent = !search.value.trim() ? "" : found.length ? `${percent(sum)} in ${count(found.length)} found` : "None found";
    byId("flame-all").disabled = state.zoomed === root;
    describeChosen();
  }

  // Zooms out if the chosen call would be out of view, and in if it would be too narrow to see.
  function show(chosen, zoomed = state.zoomed) {
    while (!lineage(chosen).includes(zoomed)) zoomed = zoomed.parent;
    const isSeen = (within) => (amount(chosen) / amount(within)) * graph.clientWidth >= 2 * NARROWEST_PIXELS;
    Object.assign(state, { chosen, zoomed: lineage(chosen).slice(zoomed.depth).find(isSeen) ?? chosen });
    hideTooltip();
    draw();
  }

  function sibling(step) {
    const siblings = largestFirst(state.chosen.parent?.children ?? []);
    return siblings[siblings.indexOf(state.chosen) + step];
  }

  const goToCall = (call) => call && show(call);
  const keys = {
    ArrowUp: () => goToCall(state.chosen.parent),
    ArrowDown: () => goToCall(largestFirst(state.chosen.children)[0]),
    ArrowLeft: () => goToCall(sibling(-1)),
    ArrowRight: () => goToCall(sibling(1)),
    Enter: () => show(state.chosen, state.chosen),
    Escape: () => show(state.chosen, root),
  };
  onKeys(graph, keys, () => byId("chosen-call").scrollIntoView({ block: "nearest" }));
  graph.addEventListener("pointerleave", hideTooltip);
  search.addEventListener("input", draw);
  onKeys(search, {
    Enter() {
      const found = largestFirst(outerMatches(root));
      const next = found[(found.indexOf(state.chosen) + 1) % found.length];
      if (next) show(next, next);
    },
  });
  byId("flame-all").addEventListener("click", () => show(root, root));
  const measure = byId("flame-measure");
  for (const option of [...measure.options]) if (!root[option.value]) option.remove();
  measure.hidden = measure.options.length < 2;
  measure.addEventListener("change", () => {
    state.measure = measure.value;
    show(root, root);
  });
  keepDrawn(graph, draw);
}

function size(bytes) {
  const [unit, length] = [["TB", 1e12], ["GB", 1e9], ["MB", 1e6], ["kB", 1e3]].find(([, each]) => bytes >= each) ?? ["bytes", 1];
  return `${Number((bytes / length).toPrecision(3))} ${unit}`;
}

if (recorded.flame) drawFlameGraph(recorded.flame);
