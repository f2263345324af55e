// What Go's function table says of the addresses in stacks. One thread. The cache is emptied once
// it holds 32,768 addresses, and one reading of a process adds at most 8,192.
#pragma once

#include <functional>
#include <unordered_map>
#include <vector>

#include "elf/go_table.hpp"

namespace wick::golang {

struct CallSite {
  // In each caller of the functions inlined here, innermost first: where it makes the call.
  std::vector<elf::Address> inlined_calls;
  int32_t frame_bytes = -1;  // negative if unknown
  bool is_go = false;
  bool is_entry = false;
  bool precedes_entry = false;  // of the next function
  bool is_root = false;
  bool switches_stack = false;
  bool is_injected = false;     // a signal handler made it look as if the function were called
  bool in_runtime = false;      // the innermost function is
  bool starts_program = false;  // a goroutine that starts here is the program's, not the runtime's
};

using CallSiteCache = std::unordered_map<elf::Address, CallSite>;

// Parses the file. Nothing if the table is too costly to search.
std::optional<CallSite> read_site(const elf::ElfFile& file, elf::GoTable& table,
                                  elf::Address address);

// For the length of one reading.
class CallSites {
 public:
  // Nothing if the table cannot be read now, which ends this reading's share.
  using LookUp = std::function<std::optional<CallSite>(elf::Address)>;

  CallSites(LookUp look_up, CallSiteCache& cache);

  // Null if the address is new and this reading has had its share.
  const CallSite* find(elf::Address address);

 private:
  LookUp look_up_;
  CallSiteCache& cache_;
  size_t added_ = 0;
};

}  // namespace wick::golang
