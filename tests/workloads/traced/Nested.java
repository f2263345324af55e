// Spans within spans under the plain SDK, in a thread of a pool: Nested SECONDS [virtual]
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.Tracer;
import io.opentelemetry.context.Scope;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.Collection;

public class Nested implements SpanExporter {
  static final Tracer TRACER = SdkTracerProvider.builder()
                                   .addSpanProcessor(SimpleSpanProcessor.create(new Nested()))
                                   .build()
                                   .get("shop");

  public CompletableResultCode export(Collection<SpanData> spans) {
    for (SpanData span : spans) {
      System.out.printf("{\"trace\":\"%s\",\"span\":\"%s\",\"parent\":\"%s\",\"name\":\"%s\","
              + "\"start\":%d,\"end\":%d}%n",
          span.getTraceId(), span.getSpanId(), span.getParentSpanId(), span.getName(),
          span.getStartEpochNanos(), span.getEndEpochNanos());
    }
    return flush();
  }

  public CompletableResultCode flush() { return CompletableResultCode.ofSuccess(); }

  public CompletableResultCode shutdown() { return flush(); }

  static void in_root() { Work.spin(4); }

  static void in_child() {
    Work.kept = new byte[200_000];
    Work.spin(4);
  }

  static void outside() { Work.spin(4); }

  static void within(String name, Runnable work) {
    Span span = TRACER.spanBuilder(name).setAttribute("card", Work.SECRET).startSpan();
    try (Scope scope = span.makeCurrent()) {
      Thread.yield();
      work.run();
    } finally {
      span.end();
    }
  }

  public static void main(String[] arguments) throws Exception {
    Runnable serve = () -> {
      for (long end = System.nanoTime() + (long) (1e9 * Double.parseDouble(arguments[0]));
          System.nanoTime() < end;) {
        within("GET /größe", () -> {
          in_root();
          within("price €", Nested::in_child);
        });
        outside();
      }
    };
    Thread thread = new Thread(serve, "pricing-worker-of-the-shop-7");
    if (arguments.length > 1) {
      thread =
          (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, serve);
    } else {
      thread.start();
    }
    thread.join();
  }
}
