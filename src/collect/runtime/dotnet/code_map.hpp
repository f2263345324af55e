// Finds the method that holds an address, in the runtime's own map of its code. A method may have
// 1 MiB of code, or 256 funclets if it was precompiled.
#pragma once

#include "runtime/dotnet/offsets.hpp"
#include "runtime/runtime.hpp"

namespace wick::runtime::dotnet {

struct CodeBlock {
  uint64_t start = 0;       // of the method or, if it was precompiled, of that funclet
  uint64_t method = 0;      // its MethodDesc, or 0 for a stub
  uint64_t debug_info = 0;  // only if the JIT compiled it
  bool may_be_freed = false;
  bool is_dynamic = false;  // the program has made it, and not the runtime for itself
};

// Precompiled code that is never unloaded.
struct LastingImage {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t id = 0;  // the same in every process that has loaded that file
};

struct MethodIdentity {
  uint64_t image = 0;        // where its assembly is loaded
  uint32_t row = 0;          // in that one's table of methods
  std::string dynamic_name;  // if it was made at run time, and so has neither
};

class CodeMap {
 public:
  CodeMap(const Offsets& offsets, const Process& process)
      : offsets_(offsets), memory_(process.memory), base_(process.base) {}

  // Nothing for an address that is not the runtime's.
  std::optional<CodeBlock> find(uint64_t address) const;

  std::optional<LastingImage> lasting_image_at(uint64_t address) const;

  MethodIdentity identify(uint64_t method) const;

 private:
  uint64_t section_of(uint64_t address) const;
  CodeBlock find_compiled(uint64_t heap, uint64_t address) const;
  CodeBlock find_precompiled(uint64_t image, uint64_t module, uint64_t address) const;
  uint64_t method_at(uint64_t buckets, uint64_t entry) const;
  uint64_t module_of(uint64_t type) const;
  bool is_dynamic(uint64_t method) const;

  const Offsets& offsets_;
  const Memory& memory_;
  uint64_t base_;
};

}  // namespace wick::runtime::dotnet
