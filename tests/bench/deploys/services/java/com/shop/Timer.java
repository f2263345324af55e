package com.shop;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Prints the thread's CPU time in a method whenever it enters or leaves one. */
final class Timer implements AutoCloseable {
  private static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();
  private static final ThreadLocal<Timer> CURRENT = new ThreadLocal<>();
  private final Timer outer = CURRENT.get();
  private final String name;
  private long since;

  Timer(String name) {
    this.name = name;
    switchTo(this);
  }

  @Override
  public void close() {
    switchTo(outer);
  }

  private static void switchTo(Timer next) {
    Timer last = CURRENT.get();
    if (last != null)
      System.out.println(CLOCK.getCurrentThreadCpuTime() - last.since + " " + last.name);
    CURRENT.set(next);
    if (next != null)
      next.since = CLOCK.getCurrentThreadCpuTime();
  }
}
