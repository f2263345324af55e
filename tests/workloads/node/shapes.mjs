// Kinds of frame that a walk must cross. usage: shapes.mjs SHAPE CPU_MILLISECONDS
import { Worker, isMainThread } from "node:worker_threads";

const end = process.cpuUsage().user + Number(process.argv[3]) * 1000;
let turns = 0;

function hasTime() {
  return ++turns % 64 !== 0 || process.cpuUsage().user < end;
}

function spin(rounds = 20000) {
  let sum = 1;
  for (let i = 0; i < rounds; i++) sum = (sum * 31 + i) % 1000003;
  return sum;
}

function repeat(work) {
  while (hasTime()) work();
}

// (func (export "run") (call $imported)), with "m" "f" as its import.
const WASM = "0061736d01000000010401600000020701016d01660000030201000707010372756e00010a0601040010000b";

function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

const shapes = {
  native() {
    const order = { toJSON: () => spin() };
    repeat(() => JSON.stringify([order]));
  },
  builtin() {
    const compare = (a, b) => spin(2000) * 0 + a - b;
    repeat(() => [5, 3, 8, 1, 9, 2].sort(compare));
  },
  regexp() {
    const text = "ab".repeat(2000);
    repeat(() => /(a|b)*c/y.test(text));
  },
  wasm() {
    const module = new WebAssembly.Module(Buffer.from(WASM, "hex"));
    const imported = () => spin();
    const { run } = new WebAssembly.Instance(module, { m: { f: imported } }).exports;
    repeat(run);
  },
  calls() {
    repeat(() => fibonacci(24));
  },
  unicode() {
    const größe = () => spin() + 1;
    const 合計𠀀 = () => größe() + 1;
    repeat(合計𠀀);
  },
  async promises() {
    async function step() {
      await null;
      return spin();
    }
    while (hasTime()) await step();
  },
  worker() {
    if (isMainThread) new Worker(new URL(import.meta.url), { argv: process.argv.slice(2) });
    else repeat(spin);
  },
};

shapes[process.argv[2]]();
