import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.TreeMap;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.gzip.GzipHandler;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.util.ajax.JSON;

/** A Jetty service on loopback that answers with compressed JSON. */
public final class Service extends HttpServlet {
  private static final long serialVersionUID = 1;

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    Map<String, Object> prices = new TreeMap<>();
    for (int i = 0; i < 100; ++i) prices.put(String.format("item-%04d", i * 37 % 100), i * 1.25);
    response.setContentType("application/json");
    response.getWriter().write(JSON.toString(JSON.parse(JSON.toString(prices))));
  }

  public static void main(String[] arguments) throws Exception {
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(Service.class, "/");
    context.setGzipHandler(new GzipHandler());
    Server server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])));
    server.setHandler(context);
    server.start();
  }
}
