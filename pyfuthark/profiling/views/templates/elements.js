"use strict";
// Building elements. Strings become text nodes, never markup, so users' names stay text.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const count = (number) => number.toLocaleString("en");
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

// Rows are [label, value] pairs.
function showTooltip(event, title, rows) {
  const tooltip = byId("tooltip");
  const cells = rows.flatMap(([label, value]) => [html("dt", {}, label), html("dd", {}, value)]);
  tooltip.replaceChildren(html("strong", {}, title), html("dl", {}, ...cells));
  tooltip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const fitsRight = event.clientX + tooltip.offsetWidth + 20 < clientWidth;
  const left = fitsRight ? event.clientX + 14 : event.clientX - tooltip.offsetWidth - 14;
  const top = Math.min(event.clientY + 14, clientHeight - tooltip.offsetHeight - 6);
  tooltip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}

// A finger leaves as soon as it lifts, before anything has been read.
const hideTooltipUnlessTouched = (event) => event.pointerType === "touch" || hideTooltip();

// The tooltip comes by pointer, by tap and by keyboard.
function withTooltip(element, title, rows) {
  const label = [title, ...rows.map((row) => row.join(" "))].join(", ");
  filled(element, { tabindex: 0, role: "img", "aria-label": label }, []);
  for (const type of ["pointermove", "pointerup"]) element.addEventListener(type, (event) => showTooltip(event, title, rows));
  element.addEventListener("pointerleave", hideTooltipUnlessTouched);
  element.addEventListener("blur", hideTooltip);
  element.addEventListener("focus", () => afterScrolling(() => {
    if (!element.matches(":focus-visible")) return;
    const { right, top } = element.getBoundingClientRect();
    showTooltip({ clientX: right, clientY: top }, title, rows);
  }));
  return element;
}

// `actions` are by the name of their key. With a modifier, a key is left to the browser.
function onKeys(element, actions, afterwards = () => {}) {
  element.addEventListener("keydown", (event) => {
    if (!(event.key in actions) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
    afterwards();
  });
}

// Focus can scroll the page, which hides the tooltip.
const afterScrolling = (action) => requestAnimationFrame(() => requestAnimationFrame(action));

// Draws now, and again whenever the element's width changes.
function keepDrawn(element, draw) {
  let width = element.clientWidth;
  draw();
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(draw);
  }).observe(element);
}

addEventListener("scroll", hideTooltip, { passive: true });
addEventListener("pointerdown", hideTooltip, { capture: true });
