// A compiled method's debugging information: which methods, inlined into one another, were running
// at a place in its code. The JVM may free it at any moment, so check is_current() after reading.
#pragma once

#include "runtime/hotspot/vm.hpp"

namespace wick::runtime::hotspot {

constexpr size_t max_inlining_depth = 256;

// One method of an inlined chain. Scopes are known by their offsets, and 0 is none.
struct Scope {
  uint32_t offset = 0;
  uint32_t caller = 0;
  uint64_t method = 0;
  uint32_t bci = 0;
};

class Nmethod {
 public:
  // Borrows `memory` and `vm`. Nothing if the code at `address` is no longer that compilation.
  static std::optional<Nmethod> read(const Memory& memory, const Vm& vm, uint64_t address,
                                     uint32_t compile_id);

  bool is_current() const { return read(*memory_, *vm_, address_, compile_id_).has_value(); }
  uint64_t method() const { return field<uint64_t>(vm_->fields.nmethod_method); }

  // Offsets count from the nmethod.
  bool is_in_prologue(uint32_t offset) const;

  // The innermost scope at `offset`. Compilers record only calls and safepoints, so elsewhere this
  // is that of the next record, as in the JVM's own profiler. Where loops have no record, it is
  // what the records on both sides share.
  std::optional<uint32_t> find_scope(uint32_t offset) const;

  std::optional<Scope> scope(uint32_t offset) const;

 private:
  Nmethod(const Memory& memory, const Vm& vm, uint64_t address, uint32_t compile_id,
          std::string block)
      : memory_(&memory),
        vm_(&vm),
        address_(address),
        compile_id_(compile_id),
        block_(std::move(block)) {}

  template <typename T>
  T field(uint16_t offset) const {
    return field_of<T>(block_, vm_->layout.heap_block_bytes + offset);
  }
  // The innermost method that both scopes are in, by the same calls.
  uint32_t shared_scope(uint32_t previous, uint32_t next) const;
  // Outermost first. Empty if a scope cannot be read.
  std::vector<Scope> chain_to(uint32_t offset) const;
  uint64_t code_offset() const;
  uint64_t scopes_base() const;
  uint64_t metadata() const;

  const Memory* memory_;
  const Vm* vm_;
  uint64_t address_;
  uint32_t compile_id_;
  std::string block_;  // the HeapBlock, then the nmethod
};

}  // namespace wick::runtime::hotspot
