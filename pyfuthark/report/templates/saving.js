"use strict";
// A chart as an image file: dark on white, whatever the page's theme.

// Control characters in a name are fine in HTML, but would make the XML unreadable.
const NOT_XML = /[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]/g;

function svgAddress(chart) {
  chart.setAttribute("color", "#1b2230");
  chart.prepend(svg("rect", { width: "100%", height: "100%", fill: "#fff" }));
  const text = new XMLSerializer().serializeToString(chart).replace(NOT_XML, "").toWellFormed();
  return `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
}

async function pngAddress(chart, magnification = 3) {
  const image = html("img", { src: svgAddress(chart) });
  await image.decode();
  const canvas = html("canvas", { width: image.width * magnification, height: image.height * magnification });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.toDataURL("image/png");
}

function download(address, name) {
  html("a", { href: address, download: name }).click();
}
