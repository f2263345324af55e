#include <zlib.h>

#include <algorithm>
#include <sstream>
#include <unordered_map>

#include "shop.hpp"

namespace shop {

static std::unordered_map<int, int> sum_sales(const Store& store, int days) {
  std::unordered_map<int, int> sold;
  for (const Sale& sale : store.sales) {
    if (sale.day < days) sold[sale.product] += sale.quantity;
  }
  return sold;
}

static Lines best_sellers(const Store& store, int days) {
  Lines rows;
  for (const auto& [id, count] : sum_sales(store, days))
    rows.push_back({store.products[id], count});
  std::ranges::partial_sort(rows, rows.begin() + 200, std::greater{}, &Line::count);
  rows.resize(200);
  return rows;
}

static std::string render_report(const Lines& rows) {
  std::ostringstream page;
  for (const auto& [product, count] : rows) {
    page << "<tr><td>" << product.name << "</td><td>" << count << "</td><td>"
         << product.cents * count / 100.0 << "</td></tr>\n";
  }
  return "<table>" + page.str() + "</table>";
}

static std::string compress_page(const std::string& page) {
  uLongf size = compressBound(page.size());
  std::string bytes(size, 0);
  compress2(reinterpret_cast<Bytef*>(bytes.data()), &size,
            reinterpret_cast<const Bytef*>(page.data()), page.size(), Z_DEFAULT_COMPRESSION);
  bytes.resize(size);
  return bytes;
}

std::string serve_report(const Store& store, int days) {
  return compress_page(render_report(best_sellers(store, days)));
}

}  // namespace shop
