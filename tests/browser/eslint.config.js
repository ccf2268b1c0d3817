import js from "@eslint/js";
import globals from "globals";

// Run from the repository's root.
export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text: use h().",
        })),
      ],
    },
  },
  { files: ["crates/**/*.js"], languageOptions: { globals: globals.browser } },
  // Some of the tests' functions run in the page.
  { files: ["tests/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
