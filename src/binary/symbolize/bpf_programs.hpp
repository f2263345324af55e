// Where the kernel has put the machine code of BPF programs. Limit: 4,096 programs.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wick::symbolize {

struct BpfFunction {
  uint64_t address = 0;
  uint64_t size = 0;
  std::string name;  // "bpf_prog_NAME", after the program that the function is part of
};

// Empty without CAP_SYS_ADMIN, or if the kernel hides its addresses.
std::vector<BpfFunction> list_bpf_functions();

}  // namespace wick::symbolize
