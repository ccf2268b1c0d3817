// The list of keys.

import { button, h } from "./dom.js";

/** @type {[title: string, keys: [keys: string, meaning: string][]][]} */
const KEYS = [
  [
    "Anywhere",
    [
      ["/", "Search the kernels"],
      ["Esc", "Back to the table"],
      ["[ ]", "Previous, next kernel"],
      ["t", "Light or dark"],
      ["Tab", "Next pane or control"],
      ["?", "This list"],
    ],
  ],
  [
    "In a kernel",
    [
      ["1 2 3 …", "Show a tab"],
      ["p", "Go to the peak"],
      ["h", "Go to the line with the most samples, then into it"],
      ["l", "Open, fold library code"],
      ["c C", "Next, previous call"],
      ["s S", "Next, previous spill"],
      ["n N", "Next, previous marked instruction"],
    ],
  ],
  [
    "In a list",
    [
      ["↑ ↓", "Move; also Home, End and the page keys"],
      ["→ ←", "Expand, collapse an inlined call"],
      ["Enter", "Open"],
    ],
  ],
  [
    "The chart",
    [
      ["← →", "Move by one instruction"],
      ["+ - 0", "Zoom in, out, whole; or drag across it"],
      ["o", "Lay nvdisasm’s count over it"],
    ],
  ],
];

export function helpDialog() {
  const groups = KEYS.map(([title, keys]) => {
    const entries = keys.map(([names, meaning]) => [
      h(
        "dt",
        "",
        names.split(" ").map((name) => h("kbd", "", name)),
      ),
      h("dd", "", meaning),
    ]);
    return h("section", "", h("h3", "", title), h("dl", "", entries));
  });
  const header = h(
    "header",
    "",
    h("h2", "", "Keys"),
    button("small", "Close", () => dialog.close()),
  );
  const dialog = h("dialog", { className: "card", ariaLabel: "Keys" }, header, h("div", "groups", groups));
  return dialog;
}
