// Names WebAssembly code. V8 describes none of the C++ objects that hold it, so each is known by
// what it points to: a WasmCode starts with its NativeModule and its instructions.
// The collector's thread. Keeps 8 modules and 1,024 functions; a search takes 1% of a core at most.
#pragma once

#include <deque>
#include <map>

#include "base/budget.hpp"
#include "runtime/v8/heap.hpp"
#include "runtime/v8/wasm_names.hpp"

namespace wick::runtime::v8 {

inline constexpr std::string_view wasm_file = "[wasm]";

class WasmCode {
 public:
  explicit WasmCode(const Heap& heap) : heap_(heap), memory_(heap.memory()) {}

  // Empty if no function's code is there. `instance` need not be one. Good until the next call.
  std::string_view name_at(uint64_t address, Value instance);

 private:
  // The start of a WasmCode.
  struct Header {
    uint64_t module = 0;
    uint64_t start = 0;
    std::array<uint32_t, 12> rest{};
  };
  // Positions in Header::rest.
  struct Layout {
    size_t size = 0;
    size_t index = 0;
  };
  struct Module {
    uint64_t address = 0;
    uint64_t bytes = 0;  // where its source is
    WasmNames names;
    Layout layout;
  };
  struct Known {
    uint64_t object = 0;
    Header header;
    Layout layout;
    std::string name;
  };

  std::vector<uint64_t> words_at(uint64_t address, size_t count) const;
  std::optional<Header> header_of(uint64_t object, uint64_t module) const;
  std::optional<Module> as_module(uint64_t address) const;
  std::optional<Module> module_of(Value instance) const;
  uint64_t find_code(const Module& owner, uint64_t address) const;
  const Known* search_in(const Module& module, uint64_t address);
  const Known* search(uint64_t address, Value instance);
  const Known* known_at(uint64_t address) const;
  bool is_current(const Known& known) const;

  const Heap& heap_;
  const Memory& memory_;
  std::deque<Module> modules_;       // the newest first
  std::map<uint64_t, Known> known_;  // by the end of its code
  Budget searching_{100, std::chrono::milliseconds(200)};
};

}  // namespace wick::runtime::v8
