// The classes that a JVM has loaded, and where their objects keep their fields. VMStructs does not
// say that, so this reads the JVM's own record of each. At most 200,000 subclasses of one class.
#pragma once

#include "runtime/hotspot/lookup.hpp"

namespace wick::runtime::hotspot {

struct Compression {
  bool oops = false;
  bool classes = false;
  bool headers = false;
};

ObjectFields find_object_fields(Lookup at, int jdk, Compression compression);

class Classes {
 public:
  struct Field {
    uint16_t offset = 0;     // in an object or, if it is static, in the class's mirror
    uint64_t signature = 0;  // a Symbol
  };

  // Borrows both.
  Classes(const Memory& memory, const Vm& vm) : memory_(memory), vm_(vm) {}

  std::string name_of(uint64_t klass) const;
  // Those that it declares itself.
  std::map<std::string, Field> fields_of(uint64_t klass) const;

  // Itself, or the superclass with that name. 0 if there is none.
  uint64_t ancestor(uint64_t klass, std::string_view name) const;
  // The newest first, down to `known`.
  std::vector<uint64_t> subclasses(uint64_t klass, uint64_t known = 0) const;

  // Between a Klass and what an object's header has of it.
  uint64_t in_header(uint64_t klass) const;
  uint64_t from_header(uint64_t word) const;

  uint64_t mirror_of(uint64_t klass) const;

 private:
  const Memory& memory_;
  const Vm& vm_;
};

}  // namespace wick::runtime::hotspot
