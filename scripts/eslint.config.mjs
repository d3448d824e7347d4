import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["host/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["tests/**/*.mjs"], languageOptions: { globals: globals.node } },
  { files: ["packaging/**/*.js"], languageOptions: { sourceType: "commonjs", globals: globals.node } },
];
