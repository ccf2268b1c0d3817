// Light or dark: as the system says, until the reader says otherwise.

import { button } from "./dom.js";

/** @param {() => void} onChange */
export function themeSwitch(onChange) {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const use = (/** @type {boolean} */ isDark) => {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
    element.textContent = isDark ? "Light" : "Dark";
    onChange();
  };
  const toggle = () => use(document.documentElement.dataset.theme !== "dark");
  const element = button("small theme", "", toggle, "Switch between light and dark (t)");
  system.addEventListener("change", () => use(system.matches));
  use(system.matches);
  return element;
}
