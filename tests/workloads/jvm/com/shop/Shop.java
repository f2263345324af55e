package com.shop;

/** A known call chain that spends 70% of its time under heavy() and 30% under light(). */
public final class Shop {
  private Shop() {}

  private static long heavy(int unit) {
    return Cart.total(7 * unit); // at: heavy
  }

  private static long light(int unit) {
    return Cart.total(3 * unit); // at: light
  }

  private static void order(int unit) {
    Cart.sink += heavy(unit); // at: order heavy
    Cart.sink += light(unit); // at: order light
  }

  private static void serve(Runnable request, int count) {
    for (int i = 0; i < count; ++i) request.run(); // at: serve
  }

  public static void main(String[] arguments) {
    // Not a constant: C2 keeps no record of a loop that it knows to be short.
    int unit = Integer.getInteger("unit", 300);
    int warm = Integer.getInteger("warm", 1000);
    // Requests of uneven length do not fall in step with the sampler.
    Runnable request = () -> order(unit + (int) (Cart.sink >> 56)); // at: lambda
    for (int round = 0;; ++round) {
      serve(request, 20); // at: main
      if (round == warm)
        System.out.println("ready");
    }
  }
}
