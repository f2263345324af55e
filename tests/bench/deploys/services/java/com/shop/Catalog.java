package com.shop;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

final class Catalog {
  record Product(int id, String name, String category, int cents) {}
  record Sale(int product, int day, int quantity) {}
  record Match(Product product, int score) {}

  private static final Pattern GAP = Pattern.compile("[^a-z]+");
  List<Product> products;
  List<Sale> sales;

  static String[] splitWords(String text) { return GAP.split(text.toLowerCase(Locale.ROOT)); }

  List<Match> findMatches(String[] words) {
    List<Match> matches = new ArrayList<>();
    for (Product product : products) {
      String name = product.name.toLowerCase(Locale.ROOT);
      int score = 0;
      for (String word : words) {
        int at = name.indexOf(word);
        if (at >= 0)
          score += 100 - at;
      }
      if (score > 0)
        matches.add(new Match(product, score));
    }
    return matches;
  }

  static List<Match> rank(List<Match> matches) {
    matches.sort((a, b) -> b.score - a.score);
    return matches.subList(0, Math.min(30, matches.size()));
  }
}
