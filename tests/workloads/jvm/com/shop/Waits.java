package com.shop;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Threads that wait in various ways. The first argument chooses which. */
public final class Waits {
  private static final Object LEDGER = new Object();
  private static final ReentrantLock STOCK = new ReentrantLock();
  private static final CountDownLatch NEVER = new CountDownLatch(1);

  private Waits() {}

  static void compute(long nanoseconds) {
    long end = System.nanoTime() + nanoseconds;
    while (System.nanoTime() < end) continue;
  }

  static void askBackend(SocketChannel backend) throws IOException {
    backend.write(ByteBuffer.allocate(1));
    if (backend.read(ByteBuffer.allocate(1)) != 1)
      System.exit(0);
  }

  // A request that is preempted may compute for too long, so the next ones make up for it.
  static long owed;

  static void handleRequest(SocketChannel backend) throws IOException {
    long start = System.nanoTime();
    askBackend(backend);
    long answered = System.nanoTime();
    owed += (answered - start) / 3;
    compute(owed);
    owed -= System.nanoTime() - answered;
  }

  static void updateLedger() {
    while (true) {
      synchronized (LEDGER) {
        LockSupport.parkNanos(2_000_000);
      }
    }
  }

  static void updateStock() {
    while (true) {
      STOCK.lock();
      LockSupport.parkNanos(2_000_000);
      STOCK.unlock();
    }
  }

  static void stuckInCall() {
    try {
      NEVER.await();
    } catch (InterruptedException interrupted) {
      return;
    }
  }

  static void start(int count, Runnable task) {
    for (int i = 0; i < count; i++) new Thread(task).start();
  }

  public static void main(String[] arguments) throws IOException {
    ((ThreadPoolExecutor) Executors.newFixedThreadPool(8)).prestartAllCoreThreads();
    if (arguments[0].equals("lock")) {
      start(5, Waits::updateLedger);
      start(3, Waits::updateStock);
    }
    if (arguments[0].equals("leak"))
      start(40, Waits::stuckInCall);
    SocketChannel backend = (SocketChannel) System.inheritedChannel();
    System.out.println("ready");
    while (arguments[0].equals("handler")) handleRequest(backend);
  }
}
