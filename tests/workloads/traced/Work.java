// Work of a known cost.
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

final class Work {
  static final String SECRET = String.join("-", "planted", "secret");
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  static volatile Object kept;

  // A virtual thread has no CPU time of its own.
  private static long now() {
    long used = THREADS.getCurrentThreadCpuTime();
    return used < 0 ? System.nanoTime() : used;
  }

  static void spin(int milliseconds) {
    for (long end = now() + 1_000_000L * milliseconds; now() < end;) {
      long sum = 0;
      for (int i = 0; i < 20_000; i++) sum += (long) i * i % 7;
      kept = new long[] {sum};
    }
  }
}
