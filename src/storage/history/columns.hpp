// Reads the untrusted columns of a stored message side by side. A read past a column's end, or of a
// number that is out of range, gives zero and makes ok() false for good.
#pragma once

#include <span>

#include "base/text.hpp"
#include "history/index.hpp"

namespace wick::history {

constexpr int max_index_rows = 1'000'000;

template <typename T>
class Column {
 public:
  Column(std::span<const T> values, bool& ok) : rest_(values), ok_(ok) {}

  size_t remaining() const { return rest_.size(); }

  std::span<const T> take(size_t count) {
    if (count > rest_.size()) {
      ok_ = false;
      return {};
    }
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  T next() {
    const auto taken = take(1);
    return taken.empty() ? 0 : taken.front();
  }

  T next_below(size_t limit) {
    const T value = next();
    if (value < limit) return value;
    ok_ = false;
    return 0;
  }

 private:
  std::span<const T> rest_;
  bool& ok_;
};

class Columns {
 public:
  template <typename Field>
  auto of(const Field& field) {
    return Column(std::span(field.data(), field.size()), ok_);
  }

  bool ok() const { return ok_; }

 private:
  bool ok_ = true;
};

// The sum of the magnitudes of some values, which must fit in an int64_t so that any sum of them
// does.
class Magnitude {
 public:
  // False once it does not fit.
  bool add(int64_t value) {
    fits_ = fits_ && !__builtin_add_overflow(sum_, of(value), &sum_);
    return fits_;
  }
  bool fits() const { return fits_; }
  int64_t sum() const { return sum_; }

  static uint64_t of(int64_t value) { return value < 0 ? -static_cast<uint64_t>(value) : value; }

 private:
  int64_t sum_ = 0;
  bool fits_ = true;
};

// Both formats give these fields the same names.
template <typename Stored>
Result<Series> decode_series(const Stored& stored) {
  if (stored.period() < 0) return damaged("a profile has an impossible period");
  Series series{.value_type = {TypeName(repair_utf8(stored.type())), repair_utf8(stored.unit()),
                               stored.period()}};
  for (const auto& label : stored.labels()) {
    series.labels.emplace(repair_utf8(label.name()), repair_utf8(label.value()));
  }
  return series;
}

}  // namespace wick::history
