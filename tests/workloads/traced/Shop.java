// A Jetty service that knows nothing of the Java agent but its API: Shop PORT
import io.opentelemetry.api.GlobalOpenTelemetry;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Scope;
import java.net.InetSocketAddress;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

public class Shop {
  static void total_cart() {
    Span.current().setAttribute("card", Work.SECRET);
    Work.spin(25);
  }

  static void rank_results() { Work.spin(15); }

  static void describe_item() { Work.spin(10); }

  static void search() {
    Span span = GlobalOpenTelemetry.getTracer("shop").spanBuilder("rank").startSpan();
    try (Scope scope = span.makeCurrent()) {
      rank_results();
    } finally {
      span.end();
    }
  }

  static ServletHolder serving(Runnable work) {
    return new ServletHolder(new HttpServlet() {
      protected void doGet(HttpServletRequest request, HttpServletResponse response) {
        work.run();
      }
    });
  }

  public static void main(String[] arguments) throws Exception {
    ServletContextHandler routes = new ServletContextHandler();
    routes.addServlet(serving(Shop::total_cart), "/cart");
    routes.addServlet(serving(Shop::search), "/search");
    routes.addServlet(serving(Shop::describe_item), "/items/*");
    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
    server.setHandler(routes);
    server.start();
  }
}
