// Finds the class of a method in 3.9 and 3.10, whose code objects do not say. It looks through the
// classes of the method's module. Limits: 64 modules remembered, each with 256 classes among
// 4,096 names; 64 objects visited for each class that has a member of the right name.
#pragma once

#include <vector>

#include "runtime/python/objects.hpp"

namespace wick::runtime::python {

class Methods {
 public:
  explicit Methods(Objects& objects) : objects_(objects) {}

  // The __qualname__ of the function that runs `code`, if a class in `globals` has it under `key`.
  std::optional<std::string> qualified_name(uint64_t code, uint64_t key, uint64_t globals);

 private:
  struct Item {
    uint64_t hash, key, value;
  };
  struct Module {
    uint64_t size = 0;  // of its globals when they were searched
    std::vector<uint64_t> class_dicts;
  };

  std::vector<Item> items(uint64_t dict) const;
  const Module& module(uint64_t globals);
  uint64_t find_function(uint64_t member, uint64_t code);
  void add_contents(uint64_t object, std::string_view type, std::vector<uint64_t>& contents);

  Objects& objects_;
  Lru<uint64_t, Module> modules_{64};
};

}  // namespace wick::runtime::python
