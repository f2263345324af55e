import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.server.handler.gzip.GzipHandler;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.util.ajax.JSON;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/** A Jetty service on loopback that answers with compressed JSON. */
public final class Service extends HttpServlet {
  private static final long serialVersionUID = 1;
  private static boolean parks;

  private static final class VirtualThreads extends QueuedThreadPool {
    private final Executor executor;

    VirtualThreads() throws ReflectiveOperationException {
      executor =
          (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      setReservedThreads(0);
    }

    // Those that wait in a selector for good would hold a carrier each.
    @Override
    public void execute(Runnable task) {
      if (task.getClass().getName().contains("Connection")
          || task.getClass().getName().contains("EndPoint"))
        executor.execute(task);
      else
        super.execute(task);
    }
  }

  @Override
  protected void doGet(HttpServletRequest request, HttpServletResponse response)
      throws IOException {
    // As for a database, so that the rest runs with its callers on the heap.
    if (parks)
      LockSupport.parkNanos(50_000);
    Map<String, Object> prices = new TreeMap<>();
    for (int i = 0; i < 100; ++i) prices.put(String.format("item-%04d", i * 37 % 100), i * 1.25);
    response.setContentType("application/json");
    response.getWriter().write(JSON.toString(JSON.parse(JSON.toString(prices))));
  }

  public static void main(String[] arguments) throws Exception {
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(Service.class, "/");
    context.setGzipHandler(new GzipHandler());
    parks = arguments.length > 1 && arguments[1].equals("virtual");
    Server server = new Server(parks ? new VirtualThreads() : new QueuedThreadPool());
    ServerConnector connector = new ServerConnector(server);
    connector.setHost("127.0.0.1");
    connector.setPort(Integer.parseInt(arguments[0]));
    server.addConnector(connector);
    server.setHandler(context);
    server.start();
  }
}
