package com.shop;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.function.LongSupplier;

/**
 * Defines, runs and unloads numbered copies of one class without end, so that the same memory holds
 * one after another. Copy N is only ever called from lane N % 3, which exposes a stale name.
 */
public final class Churn extends ClassLoader {
  /** The template: its zeros are replaced. */
  public static final class Copy0000000 implements LongSupplier {
    private static long work0000000(long sum) {
      for (int i = 0; i < 200; ++i) sum = sum * 31 + (sum >>> 7) + i;
      return sum;
    }

    @Override
    public long getAsLong() {
      long sum = 0;
      for (int i = 0; i < 20_000; ++i) sum = work0000000(sum);
      return sum;
    }
  }

  private static long lane0(LongSupplier copy) { return copy.getAsLong(); }

  private static long lane1(LongSupplier copy) { return copy.getAsLong(); }

  private static long lane2(LongSupplier copy) { return copy.getAsLong(); }

  private LongSupplier define(String template, int number) throws Exception {
    String digits = Integer.toString(10_000_000 + number).substring(1);
    byte[] bytes = template.replace("0000000", digits).getBytes(StandardCharsets.ISO_8859_1);
    return (LongSupplier) defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
  }

  public static void main(String[] arguments) throws Exception {
    Path file = Paths.get(Churn.class.getResource("Churn$Copy0000000.class").toURI());
    String template = new String(Files.readAllBytes(file), StandardCharsets.ISO_8859_1);
    System.out.println("ready");
    for (int number = 1;; ++number) {
      LongSupplier copy = new Churn().define(template, number);
      Cart.sink += number % 3 == 0 ? lane0(copy) : number % 3 == 1 ? lane1(copy) : lane2(copy);
      if (number % 10 == 0)
        System.gc();
      Thread.sleep(Integer.getInteger("pause", 0));
    }
  }
}
