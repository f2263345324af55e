// Reads a JVM's structures by the names that its VMStructs give.
#pragma once

#include "runtime/hotspot/vm.hpp"

namespace wick::runtime::hotspot {

// Looks fields up, and remembers the first that is missing.
class Lookup {
 public:
  Lookup(const VmStructs& tables, const Memory& memory) : tables_(tables), memory_(memory) {}

  bool has(std::string_view name) const { return tables_.find(name).has_value(); }
  uint64_t address_of(std::string_view name) const { return tables_.find(name).value_or(0); }
  const std::string& missing() const { return missing_; }

  // Under its name, or the one that it had before.
  uint16_t operator()(std::string_view name, std::string_view older = {}) {
    const auto value = tables_.find(has(name) ? name : older);
    if (value && *value < max_struct_bytes) return static_cast<uint16_t>(*value);
    if (missing_.empty()) missing_ = name;
    return 0;
  }

  template <typename T = uint64_t>
  T read(uint64_t object, std::string_view name, std::string_view older = {}) {
    return memory_.read<T>(object + (*this)(name, older)).value_or(0);
  }

  template <typename T = uint64_t>
  T read_static(std::string_view name, std::string_view older = {}) {
    if (has(older) && !has(name)) name = older;
    if (!has(name) && missing_.empty()) missing_ = name;
    return memory_.read<T>(tables_.find(name).value_or(0)).value_or(0);
  }

 private:
  const VmStructs& tables_;
  const Memory& memory_;
  std::string missing_;
};

}  // namespace wick::runtime::hotspot
