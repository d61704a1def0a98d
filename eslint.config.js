import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
      "no-var": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      // A variable that was never declared must not be taken for one of the window's.
      "no-restricted-globals": ["error", "event", "name", "status", "length", "open", "close", "top", "parent"],
    },
  },
];
