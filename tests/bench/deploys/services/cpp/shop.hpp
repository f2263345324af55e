#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shop {

struct Product {
  int id;
  std::string name, category;
  int cents;
};
struct Sale {
  int product, day, quantity;
};
struct Store {
  std::vector<Product> products;
  std::vector<Sale> sales;
};
struct Item {
  int id, quantity;
};
struct Order {
  std::vector<std::string> recipients;
  std::vector<Item> items;
};
// A product with its score, or with how many were ordered or sold.
struct Line {
  Product product;
  int count;
};
using Lines = std::vector<Line>;

Store load_store(const char* path);
Order parse_order(std::string_view body);
std::string write_json(const Lines& lines);

std::string serve_search(const Store& store, const std::string& query);
std::string serve_checkout(const Store& store, std::string_view body);
std::string serve_report(const Store& store, int days);

}  // namespace shop
