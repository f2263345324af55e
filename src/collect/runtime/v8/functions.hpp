// Reads the functions of one process, through the cache. The collector's thread.
#pragma once

#include "runtime/v8/cache.hpp"
#include "runtime/v8/heap.hpp"

namespace wick::runtime::v8 {

class Functions {
 public:
  Functions(const Heap& heap, Cache& cache, uint64_t process)
      : heap_(heap), v8_(heap.metadata()), cache_(cache), process_(process) {}

  // The function that was at `shared` when it had that check. Null if it is gone, and was not read
  // in time.
  Function* find(Value shared, uint32_t check);

  // The function that is there now.
  Function* find(Value shared);

  Value bytecode_of(Value shared) const;

  // The Code of its own copy of the interpreter, or 0.
  Value interpreter_of(Value shared) const;

 private:
  Value data_of(Value shared) const;
  std::optional<uint32_t> check_of(Value shared) const;
  std::optional<std::string> name_of(Value shared) const;
  bool is_borne_out(std::string_view name, Value shared, std::span<const PositionRow> rows) const;
  Value script_object(Value shared) const;
  Cache::SharedScript read_script(Value script);

  const Heap& heap_;
  const Metadata& v8_;
  Cache& cache_;
  uint64_t process_;
};

}  // namespace wick::runtime::v8
