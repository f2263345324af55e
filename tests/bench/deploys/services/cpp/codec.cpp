#include <fstream>
#include <nlohmann/json.hpp>

#include "shop.hpp"

namespace shop {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Product, id, name, category, cents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sale, product, day, quantity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Store, products, sales)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Item, id, quantity)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, recipients, items)

Store load_store(const char* path) {
  return nlohmann::json::parse(std::ifstream(path));
}

Order parse_order(std::string_view body) {
  return nlohmann::json::parse(body);
}

std::string write_json(const Lines& lines) {
  nlohmann::json list;
  for (const auto& [product, count] : lines) list.push_back({product.id, product.name, count});
  return list.dump();
}

}  // namespace shop
