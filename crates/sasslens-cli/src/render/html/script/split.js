// Two panes side by side, with a divider that can be moved.

import { dispatchKey, h } from "./dom.js";
import { clamp } from "./format.js";

/**
 * @param {HTMLElement} left
 * @param {HTMLElement} right
 */
export function sideBySide(left, right) {
  const divider = h("div", {
    className: "divider",
    role: "separator",
    ariaLabel: "Width of the source",
    tabIndex: 0,
  });
  const element = h("div", "panes", left, divider, right);
  const place = (/** @type {number} */ percent) => {
    divider.ariaValueNow = String(clamp(Math.round(percent), 15, 85));
    element.style.setProperty("--left", `${divider.ariaValueNow}%`);
  };
  const nudge = (/** @type {number} */ distance) => () => place(Number(divider.ariaValueNow) + distance);
  divider.ariaOrientation = "vertical";
  divider.onkeydown = (event) => dispatchKey(event, { ArrowLeft: nudge(-5), ArrowRight: nudge(5) });
  divider.onpointerdown = (event) => divider.setPointerCapture(event.pointerId);
  divider.onpointermove = (event) => {
    const { x, width } = element.getBoundingClientRect();
    if (divider.hasPointerCapture(event.pointerId)) place((100 * (event.clientX - x)) / width);
  };
  place(62);
  return element;
}
