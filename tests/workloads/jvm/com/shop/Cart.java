package com.shop;

/** The busy leaf of every workload. The tests find lines by their "at:" comments. */
final class Cart {
  static volatile long sink;

  private Cart() {}

  static long total(int items) {
    long sum = items;
    for (int i = 0; i < items; ++i) sum = sum * 31 + (sum >>> 7) + i; // at: total
    return sum;
  }
}
