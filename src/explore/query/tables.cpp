#include "query/tables.hpp"

#include <algorithm>

namespace wick::query {

void sort_rows(std::vector<TopRow>& rows, Order order) {
  std::ranges::sort(rows, {}, [order](const TopRow& row) {
    const int64_t value = order == Order::Self ? row.self : row.total;
    return std::make_tuple(value == 0, is_outside(row.site), -value,
                           order == Order::Self ? 0 : -row.self, std::cref(row.site));
  });
}

}  // namespace wick::query
