"use strict";
// Each data set has a profile of its own. The address says which to show, so that Back works.

const asked = Number(new URLSearchParams(location.search).get("set"));
const setNumber = data[asked] ? asked : 0;
const recorded = data[setNumber];

if (setNumber) byId("profile").replaceChildren(byId(`set-${setNumber}`).content);
document.querySelectorAll("#datasets a")[setNumber]?.setAttribute("aria-current", "page");
