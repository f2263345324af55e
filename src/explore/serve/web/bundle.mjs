// Makes page.html, which holds its own script and styles, and policy.txt, the
// Content-Security-Policy that lets only those run. licences.txt has the notices of the libraries
// in it. The build runs this on a copy of the folder.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";

import { buildSync } from "esbuild";

const read = (path) => readFileSync(path, "utf8");
const digest = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const notices = Object.keys(JSON.parse(read("package.json")).dependencies).map(
  (name) => `${name}\n\n${read(`node_modules/${name}/LICENSE`).replaceAll("\r", "")}`,
);
const { outputFiles } = buildSync({
  entryPoints: ["app/main.tsx"],
  outdir: "out",
  bundle: true,
  minify: true,
  write: false,
  format: "esm",
  loader: { ".svg": "dataurl" },
  target: "es2022",
  banner: { js: `/*\n${notices.join("\n")}*/` },
});
const [script, style] = [".js", ".css"].map(
  (ending) => outputFiles.find((file) => file.path.endsWith(ending)).text,
);

const policy = [
  "default-src 'none'",
  `script-src ${digest(script)}`,
  `style-src ${digest(style)}`,
  "img-src data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "require-trusted-types-for 'script'",
].join("; ");
const icon = `data:image/svg+xml,${encodeURIComponent(read("app/icon.svg").trim())}`;

// The body is left open, so that a saved answer can follow.
const page = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>Wick</title>
<link rel="icon" href="${icon}">
<style>${style}</style>
<script type="module">${script}</script>
<body>
<noscript>This page needs JavaScript.</noscript>
<div id="app"></div>
`;
writeFileSync("page.html", page);
writeFileSync("policy.txt", policy);
writeFileSync("licences.txt", notices.join("\n"));
