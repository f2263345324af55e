package com.shop;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.security.MessageDigest;
import java.util.function.IntUnaryOperator;

/** Frames that are hard to walk, one kind for each argument. */
public final class Frames {
  private static final IntUnaryOperator[] STEPS = {
      x -> x + 1, x -> x * 3, x -> x ^ 5, x -> x - 7, Integer::reverse};

  private Frames() {}

  private static native void inC();

  private static void fromC() { Cart.sink += Cart.total(100_000); }

  static void jni() {
    System.load(System.getProperty("library"));
    for (;;) inC();
  }

  // Nearly all of this is prologues, epilogues and dispatch.
  private static int dispatch(int value) {
    for (IntUnaryOperator step : STEPS) value = step.applyAsInt(value);
    return value;
  }

  private static int fibonacci(int n) {
    return n < 2 ? dispatch(n) : fibonacci(n - 1) + fibonacci(n - 2);
  }

  static void calls() {
    for (;;) Cart.sink += fibonacci(12);
  }

  private static void copyAndDigest(byte[] from, MessageDigest digest) {
    byte[] to = new byte[from.length];
    System.arraycopy(from, 1, to, 0, from.length - 1);
    digest.update(to, 0, 128);
    Cart.sink += System.nanoTime() + (long) Math.sin(Cart.sink);
  }

  static void stubs() throws Exception {
    byte[] bytes = new byte[4096];
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    for (;;) copyAndDigest(bytes, digest);
  }

  private static void fail(int depth) {
    if (depth == 0)
      throw new IllegalStateException();
    fail(depth - 1);
  }

  static void exceptions() {
    for (;;) {
      try {
        fail(5);
      } catch (IllegalStateException expected) {
        ++Cart.sink;
      }
    }
  }

  static class Price {
    int cents() { return 1; }
  }

  static final class Discount extends Price {
    @Override
    int cents() {
      return 2;
    }
  }

  // Loading Discount invalidates the compiled code of price(), which is on the stack.
  private static void audit(boolean last) throws Exception {
    if (!last)
      return;
    Class.forName("com.shop.Frames$Discount");
    System.out.println("ready");
    for (;;) Cart.sink += Cart.total(100_000);
  }

  private static int price(Price price, boolean last) throws Exception {
    int cents = price.cents();
    audit(last); // at: price
    return cents;
  }

  static void deoptimised() throws Exception {
    Price price = new Price();
    for (int i = 0;; ++i) Cart.sink += price(price, i == 100_000);
  }

  // After a yield the JVM brings back only the newest frames of a deep stack.
  private static void resume(int depth) {
    if (depth == 0)
      Thread.yield();
    if (depth > 0)
      resume(depth - 1);
    if (depth % 100 != 0)
      return;
    Cart.sink += Cart.total(100_000);
  }

  static void virtual() throws Exception {
    Method start = Thread.class.getMethod("startVirtualThread", Runnable.class);
    Runnable task = () -> {
      for (;;) resume(400);
    };
    ((Thread) start.invoke(null, task)).join();
  }

  private static Object größe𠮷(Object proxy, Method method, Object[] arguments) {
    Cart.sink += Cart.total(100_000);
    return null;
  }

  static void names() {
    Class<?>[] interfaces = {Runnable.class};
    Object proxy =
        Proxy.newProxyInstance(Frames.class.getClassLoader(), interfaces, Frames::größe𠮷);
    for (;;) ((Runnable) proxy).run();
  }

  public static void main(String[] arguments) throws Exception {
    if (!arguments[0].equals("deoptimised"))
      System.out.println("ready");
    Frames.class.getDeclaredMethod(arguments[0]).invoke(null);
  }
}
