// Sets up OpenTelemetry's SDK to print each span that ends, and gives work of a known cost.
const { trace } = require("@opentelemetry/api");
const { BatchSpanProcessor, NodeTracerProvider } = require("@opentelemetry/sdk-trace-node");

const nanoseconds = ([seconds, rest]) => seconds * 1e9 + rest;
const printer = {
  export(spans, done) {
    for (const span of spans) {
      const { traceId, spanId } = span.spanContext();
      const times = { start: nanoseconds(span.startTime), end: nanoseconds(span.endTime) };
      const parent = span.parentSpanContext?.spanId;
      console.log(JSON.stringify({ trace: traceId, span: spanId, parent, name: span.name, ...times }));
    }
    done({ code: 0 });
  },
  shutdown: async () => {},
};
const processor = new BatchSpanProcessor(printer, { scheduledDelayMillis: 200 });
new NodeTracerProvider({ spanProcessors: [processor] }).register();

exports.SECRET = ["planted", "secret"].join("-");
exports.tracer = trace.getTracer("shop");
exports.flush = () => processor.forceFlush();
exports.spin = function spin(milliseconds) {
  const usage = () => (process.threadCpuUsage ?? process.cpuUsage)();
  const used = ({ user, system } = usage()) => (user + system) / 1000;
  let sum = 0;
  for (const end = used() + milliseconds; used() < end; ) {
    for (let i = 0; i < 20000; i++) sum += i % 7;
  }
  return sum;
};
