// Compiles, runs and drops code without end, so that the collector moves it and reuses its memory.
// In job-N.js, outerN calls innerN: any other pairing in a profile is a wrong name.
// usage: generate.js SECONDS [PAUSE_MILLISECONDS]
"use strict";

const vm = require("node:vm");

function compile(n) {
  const source = `
    function inner${n}(x) {
      const kept = [];
      for (let i = 0; i < 200; i++) kept.push({ sum: (x * ${n} + i) % 1009 });
      return kept.length;
    }
    return function outer${n}(rounds) {
      let sum = 0;
      for (let i = 0; i < rounds; i++) sum += inner${n}(i);
      return sum;
    };`;
  return vm.compileFunction(source, [], { filename: `job-${n}.js` })();
}

const end = Date.now() + Number(process.argv[2]) * 1000;
const pause = Number(process.argv[3] ?? 0);
const recent = [];

function runJobs(first) {
  for (let n = first; n < first + 10; n++) {
    recent[n % 16] = compile(n);
    recent[n % 16](1500);
    recent[(n * 7) % 16]?.(300);
  }
  globalThis.gc?.();
  if (Date.now() < end) setTimeout(runJobs, pause, first + 10);
}

runJobs(0);
