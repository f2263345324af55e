// The modules that one VM has loaded, and the functions and lines in their code. At most 65,536
// modules, each of as many functions. Keeps 16,000 addresses.
#pragma once

#include <map>

#include "base/flat_cache.hpp"
#include "runtime/beam/tables.hpp"

namespace wick::runtime::beam {

class Modules {
 public:
  // For the code that the VM generates for itself, and for a word that is no address of code.
  static constexpr uint64_t hidden = 0;

  Modules(const Process& process, Tables tables) : process_(process), tables_(tables) {}

  // Before the addresses of a sample are named.
  void catch_up(SteadyTime taken);

  // A word from `names`. Nothing if the code there may have changed since `taken`.
  std::optional<uint64_t> name(uint64_t address, SteadyTime taken, NamePool& names);

  void forget_words() { words_.clear(); }

 private:
  struct Module {
    uint64_t end = 0;
    // These are read when it is first needed.
    std::array<uint64_t, 2> checksum{};
    uint64_t functions = 0;  // the address of their list
    uint64_t serial = 0;
    SteadyTime first_seen = steady_now();
    bool is_unchecked = false;  // since the lists last changed
  };
  struct Unloaded {
    uint64_t start, end;
    SteadyTime doubtful_until;
  };
  struct Ranges {
    std::map<uint64_t, uint64_t> ends;  // by start
    std::vector<uint64_t> purged;
  };

  Ranges read_ranges(const CodeLists& lists) const;
  std::array<uint64_t, 2> read_checksum(uint64_t start) const;
  void doubt(uint64_t start, uint64_t end);
  bool open(uint64_t start, Module& module);
  std::optional<uint64_t> read_frame(uint64_t start, const Module& module, uint64_t address,
                                     NamePool& names);

  const Process& process_;
  Tables tables_;
  CodeLists lists_{};
  SteadyTime read_at_;
  bool is_current_ = false;             // whether they could be read then
  std::map<uint64_t, Module> modules_;  // by start
  std::vector<Unloaded> unloaded_;      // lately
  uint64_t serials_ = 0;
  FlatCache<std::array<uint64_t, 2>, uint64_t> words_{16'000};
  FlatCache<std::array<uint64_t, 2>, std::string> files_{512};
};

}  // namespace wick::runtime::beam
