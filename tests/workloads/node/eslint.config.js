"use strict";

const globals = ["Buffer", "URL", "WebAssembly", "module", "process", "require", "setTimeout"];

module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) } },
];
