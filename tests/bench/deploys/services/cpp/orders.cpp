#include <re2/re2.h>
#include <zlib.h>

#include <map>
#include <stdexcept>

#include "shop.hpp"

namespace shop {

static void check_recipients(const std::vector<std::string>& recipients) {
  for (const std::string& address : recipients) {
    static const RE2 pattern(R"([\w.+-]+@[\w-]+(\.[\w-]+)+)");
    if (!RE2::FullMatch(address, pattern)) throw std::invalid_argument(address);
  }
}

static Lines build_cart(const Store& store, const std::vector<Item>& items) {
  Lines cart;
  for (const Item& item : items) cart.push_back({store.products.at(item.id), item.quantity});
  return cart;
}

static std::map<std::string, int> find_discounts(const Lines& cart) {
  std::map<std::string, int> counts;
  for (const Line& line : cart) counts[line.product.category] += line.count;
  return counts;
}

static long price_cart(const Lines& cart) {
  const auto discounts = find_discounts(cart);
  long total = 0;
  for (const auto& [product, count] : cart) {
    total += long{product.cents} * count * (100 - discounts.at(product.category) % 20) / 100;
  }
  return total;
}

static unsigned long sign_receipt(const Lines& cart) {
  const std::string text = write_json(cart);
  return crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size());
}

std::string serve_checkout(const Store& store, std::string_view body) {
  const Order order = parse_order(body);
  check_recipients(order.recipients);
  const Lines cart = build_cart(store, order.items);
  return std::to_string(price_cart(cart)) + " " + std::to_string(sign_receipt(cart));
}

}  // namespace shop
