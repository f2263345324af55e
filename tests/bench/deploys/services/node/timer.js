// Prints the thread's CPU time in a function whenever it enters or leaves one.
"use strict";

const fs = require("node:fs");

let current = null;
let since = 0;

function now() {
  process.cpuUsage(); // Makes the kernel bring the thread's figure up to date.
  const { user, system } = process.threadCpuUsage();
  return (user + system) * 1000;
}

function switchTo(name) {
  const outer = current;
  if (outer) fs.writeSync(1, `${now() - since} ${outer}\n`);
  current = name;
  since = now();
  return outer;
}

module.exports = (name) => {
  const outer = switchTo(name);
  return { [Symbol.dispose]: () => switchTo(outer) };
};
