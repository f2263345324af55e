// What is known of each address in one process's managed code. Keeps 24,000 addresses, 4,096
// methods and 256 assemblies.
#pragma once

#include "base/flat_cache.hpp"
#include "base/lru.hpp"
#include "runtime/dotnet/code_map.hpp"
#include "runtime/dotnet/frame_shape.hpp"
#include "runtime/dotnet/lines.hpp"

namespace wick::runtime::dotnet {

struct Site {
  enum class Kind : uint8_t { Foreign, Stub, Method };

  uint64_t word = 0;    // 0 if a method cannot be named
  uint64_t method = 0;  // its MethodDesc, unless it was precompiled
  FrameShape shape;
  Kind kind = Kind::Foreign;
};

// By the id of an image and a place in it, for all processes of one runtime.
using PrecompiledSites = FlatCache<std::array<uint64_t, 2>, Site>;

class Sites {
 public:
  Sites(const Offsets& offsets, const Process& process, PrecompiledSites& precompiled)
      : offsets_(offsets), process_(process), code_(offsets, process), precompiled_(precompiled) {}

  Site find(uint64_t address, bool is_interrupted, SteadyTime taken, NamePool& names);

  void forget_words() {
    sites_.clear();
    precompiled_.clear();
  }

 private:
  struct Method {
    std::string name;
    MethodLines lines;
  };
  struct Loaded {
    std::optional<Assembly> assembly;
    std::optional<Fd> pdb;  // once it has been looked for
  };
  // Of code that can be freed, and another method compiled in its place.
  struct Tenant {
    size_t name = 0;
    SteadyTime since;
  };

  const LastingImage* known_image_at(uint64_t address) const;
  // Sets `is_lasting` if the answer will not change.
  Site read(uint64_t address, bool is_interrupted, SteadyTime taken, NamePool& names,
            bool& is_lasting);
  Method read_method(const CodeBlock& block);
  bool was_there(uint64_t start, const std::string& name, SteadyTime taken);

  const Offsets& offsets_;
  const Process& process_;
  CodeMap code_;
  PrecompiledSites& precompiled_;
  std::vector<LastingImage> images_;
  FlatCache<uint64_t, Site> sites_{24'000};
  Lru<uint64_t, Method> methods_{4096};  // by the start of their code
  Lru<uint64_t, Loaded> assemblies_{256};
  Lru<uint64_t, Tenant> tenants_{1024};
};

}  // namespace wick::runtime::dotnet
