package com.shop;

import java.io.Reader;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;

final class Orders {
  record Item(int id, int quantity) {}
  record Order(List<String> recipients, List<Item> items) {}
  record Line(Catalog.Product product, int quantity) {}

  private static final Pattern ADDRESS = Pattern.compile("[\\w.+-]+@[\\w-]+(\\.[\\w-]+)+");
  private static final BigDecimal TAX = new BigDecimal("1.19");

  static Order parseOrder(Reader body) {
    Order order = ShopServlet.GSON.fromJson(body, Order.class);
    checkRecipients(order.recipients);
    return order;
  }

  private static void checkRecipients(List<String> recipients) {
    for (String address : recipients) {
      if (!ADDRESS.matcher(address).matches())
        throw new IllegalArgumentException(address);
    }
  }

  static List<Line> buildCart(Catalog catalog, Order order) {
    List<Line> cart = new ArrayList<>();
    for (Item item : order.items) cart.add(new Line(catalog.products.get(item.id), item.quantity));
    return cart;
  }

  private static Map<String, Integer> findDiscounts(List<Line> cart) {
    Map<String, Integer> counts = new HashMap<>();
    for (Line line : cart) counts.merge(line.product.category(), line.quantity, Integer::sum);
    return counts;
  }

  static BigDecimal priceCart(List<Line> cart) {
    Map<String, Integer> discounts = findDiscounts(cart);
    BigDecimal total = BigDecimal.ZERO;
    for (Line line : cart) {
      long percent = 100 - discounts.get(line.product.category()) % 20;
      BigDecimal net = BigDecimal.valueOf(percent * line.product.cents() * line.quantity, 4);
      total = total.add(net.multiply(TAX).setScale(2, RoundingMode.HALF_EVEN));
    }
    return total;
  }

  static UUID signReceipt(List<Line> cart) {
    return UUID.nameUUIDFromBytes(ShopServlet.GSON.toJson(cart).getBytes(StandardCharsets.UTF_8));
  }
}
