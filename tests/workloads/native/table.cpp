// Namespaces, a template, inlining and exceptions.
#include <stdexcept>
#include <vector>

#include "work.h"

namespace db {

class Table {
 public:
  template <typename T>
  NOINLINE void scan(const std::vector<T>& rows) {
    for (const T& row : rows) match(row);
  }

  NOINLINE static void reject() { throw std::runtime_error("rejected"); }

 private:
  __attribute__((always_inline)) void match(int row) { burn(row); }
};

}  // namespace db

int main() {
  db::Table table;
  const std::vector<int> rows(10, 500);
  for (;;) {
    try {
      table.scan(rows);
      db::Table::reject();
    } catch (const std::runtime_error&) {
      KEEP_FRAME();
    }
  }
}
