// Spans within spans, in two chains of promises: nested.js SECONDS
const { AsyncLocalStorage } = require("node:async_hooks");
const { setImmediate: turn } = require("node:timers/promises");
const { SECRET, flush, spin, tracer } = require("./exported.js");

const in_root = () => spin(4) + 1;
const in_child = () => spin(4) + 1;
const outside = () => spin(4) + 1;

const within = (name, work) =>
  tracer.startActiveSpan(name, { attributes: { card: SECRET } }, async (span) => {
    await turn();
    await work();
    span.end();
  });

async function request(path) {
  await within("GET /" + path.slice(0, 2) + path.slice(2), async () => {
    in_root();
    await within("price €", in_child);
  });
  outside();
}

new AsyncLocalStorage().run({ user: SECRET }, async () => {
  for (const end = Date.now() + 1000 * process.argv[2]; Date.now() < end; ) {
    await Promise.all([request("größe"), request("größe")]);
  }
  await flush();
});
