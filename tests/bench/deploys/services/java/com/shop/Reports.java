package com.shop;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPOutputStream;

final class Reports {
  record Row(Catalog.Product product, int sold) {}

  private static final String ROW = "<tr><td>%s</td><td>%s</td><td>%d</td></tr>%n";

  static List<Row> sumSales(Catalog catalog, int days) {
    Map<Integer, Integer> sold = new HashMap<>();
    for (Catalog.Sale sale : catalog.sales) {
      if (sale.day() < days)
        sold.merge(sale.product(), sale.quantity(), Integer::sum);
    }
    List<Row> rows = new ArrayList<>();
    for (var entry : sold.entrySet())
      rows.add(new Row(catalog.products.get(entry.getKey()), entry.getValue()));
    return bestSellers(rows);
  }

  private static List<Row> bestSellers(List<Row> rows) {
    rows.sort((a, b) -> b.sold - a.sold);
    return rows.subList(0, 200);
  }

  static String renderReport(List<Row> rows) {
    StringBuilder page = new StringBuilder("<table>");
    for (Row row : rows)
      page.append(String.format(ROW, row.product.name(), row.product.category(), row.sold));
    return page.append("</table>").toString();
  }

  static byte[] compressPage(String page) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (GZIPOutputStream zip = new GZIPOutputStream(bytes)) {
      zip.write(page.getBytes(StandardCharsets.UTF_8));
    }
    return bytes.toByteArray();
  }
}
