// A handler with a synchronous call on standard input, which is a socket; or, with the argument
// "lock", workers that contend for a lock.
"use strict";

const fs = require("fs");
const { Worker, isMainThread, workerData } = require("worker_threads");

const byte = Buffer.alloc(1);

function compute(nanoseconds) {
  const end = process.hrtime.bigint() + nanoseconds;
  while (process.hrtime.bigint() < end);
}

function askBackend() {
  fs.writeSync(0, byte);
  if (fs.readSync(0, byte) !== 1) process.exit();
}

// A request that is preempted may compute for too long, so the next ones make up for it.
let owed = 0n;

function handleRequest() {
  const start = process.hrtime.bigint();
  askBackend();
  const answered = process.hrtime.bigint();
  owed += (answered - start) / 3n;
  compute(owed);
  owed -= process.hrtime.bigint() - answered;
  setTimeout(handleRequest);
}

function updateLedger(lock) {
  while (Atomics.compareExchange(lock, 0, 0, 1) !== 0) Atomics.wait(lock, 0, 1);
  compute(2000000n);
  Atomics.store(lock, 0, 0);
  Atomics.notify(lock, 0);
}

if (!isMainThread) {
  for (;;) updateLedger(workerData);
} else if (process.argv[2] === "lock") {
  const lock = new Int32Array(new SharedArrayBuffer(4));
  let starting = 3;
  for (let i = 0; i < 3; i++) {
    new Worker(module.filename, { workerData: lock }).on("online", () => {
      if (--starting === 0) fs.writeSync(1, "ready\n");
    });
  }
} else {
  fs.writeSync(1, "ready\n");
  handleRequest();
}
