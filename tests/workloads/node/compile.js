// Runs TypeScript's compiler on one package after another. usage: compile.js SECONDS FOLDER...
"use strict";

const typescript = require("typescript");

const end = Date.now() + Number(process.argv[2]) * 1000;
const folders = process.argv.slice(3);
const options = { allowJs: true, checkJs: true, declaration: true, outDir: "out", lib: ["lib.es5.d.ts"] };

for (let turn = 0; Date.now() < end; turn++) {
  const files = typescript.sys.readDirectory(folders[turn % folders.length], [".js"]);
  const program = typescript.createProgram(files, options);
  typescript.getPreEmitDiagnostics(program);
  program.emit(undefined, () => {});
}
