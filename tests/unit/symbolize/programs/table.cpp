// C++ with inlined members, templates, lambdas and internal linkage.

#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

namespace db {
namespace {

struct Mixer {
  [[gnu::always_inline]] static unsigned mix(unsigned value) {
    static volatile unsigned salt = 40503;
    return value * salt + (value >> 3);
  }
};

}  // namespace

class Table {
 public:
  [[gnu::noinline]] unsigned scan(unsigned limit);

 private:
  template <typename Visit>
  [[gnu::always_inline]] void each(unsigned limit, Visit visit) {
    for (unsigned row = 0; row < limit; ++row) visit(row);
  }

  std::map<std::string, unsigned> index_;
  std::vector<unsigned> rows_;
};

unsigned Table::scan(unsigned limit) {
  each(limit, [this](unsigned row) __attribute__((always_inline)) {
    rows_.push_back(Mixer::mix(row));
    ++index_[std::to_string(row % 7)];
  });
  std::sort(rows_.begin(), rows_.end(), [](unsigned a, unsigned b) { return a % 97 < b % 97; });
  return rows_.empty() ? 0 : rows_.front();
}

}  // namespace db

int main(int count, char**) {
  db::Table table;
  std::printf("%u\n", table.scan(static_cast<unsigned>(count) * 1000));
}
