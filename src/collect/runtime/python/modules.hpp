// Reads what two modules of a running interpreter know: `threading` its threads' names, and
// OpenTelemetry where its current span is. Dictionaries of at most 32,768 entries.
#pragma once

#include <map>

#include "runtime/python/objects.hpp"
#include "runtime/python/spans_layout.h"
#include "runtime/runtime.hpp"

struct wick_python_dict;

namespace wick::runtime::python {

class Modules {
 public:
  // Borrows both. `offset` is where the interpreter's state has sys.modules: 0 until some process
  // of that file has shown it.
  Modules(Objects& objects, uint64_t base, uint64_t& offset);

  SpanSearch find_spans();
  std::string thread_name(uint64_t pthread);

 private:
  struct Item {
    uint64_t key = 0;
    uint64_t value = 0;
    uint64_t hash = 0;  // only among keys of mixed types
  };

  std::vector<Item> items(const wick_python_dict& dict, size_t most = SIZE_MAX) const;
  uint64_t find(const wick_python_dict& dict, std::string_view key);
  uint64_t global(std::string_view module, std::string_view name);
  uint64_t attribute(uint64_t object, std::string_view name);
  void list_modules();
  uint64_t name_used_by(uint64_t function, std::string_view name);

  Objects& objects_;
  uint64_t base_;
  uint64_t& offset_;
  wick_python_objects layout_;
  uint64_t module_count_ = 0;
  std::map<std::string, uint64_t, std::less<>> wanted_;  // the modules that matter, by name
};

}  // namespace wick::runtime::python
