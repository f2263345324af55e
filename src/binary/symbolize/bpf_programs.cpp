#include "symbolize/bpf_programs.hpp"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include <array>
#include <cstring>

#include "base/fd.hpp"

namespace wick::symbolize {
namespace {

constexpr size_t max_bpf_programs = 4096;
constexpr uint32_t max_bpf_subprograms = 256;  // the verifier's own limit

// The kernel refuses a request whose unused bytes are not zero.
template <typename Fill>
long call_bpf(int command, bpf_attr& request, Fill fill) {
  std::memset(&request, 0, sizeof request);
  fill();
  return syscall(SYS_bpf, command, &request, sizeof request);
}

void add_program(uint32_t id, std::vector<BpfFunction>& functions) {
  bpf_attr request;
  const Fd program(
      static_cast<int>(call_bpf(BPF_PROG_GET_FD_BY_ID, request, [&] { request.prog_id = id; })));
  if (!program) return;
  std::array<uint64_t, max_bpf_subprograms> addresses{};
  std::array<uint32_t, max_bpf_subprograms> sizes{};
  bpf_prog_info info{};
  info.nr_jited_ksyms = info.nr_jited_func_lens = max_bpf_subprograms;
  info.jited_ksyms = reinterpret_cast<uintptr_t>(addresses.data());
  info.jited_func_lens = reinterpret_cast<uintptr_t>(sizes.data());
  const auto describe = [&] {
    request.info.bpf_fd = program.get();
    request.info.info_len = sizeof info;
    request.info.info = reinterpret_cast<uintptr_t>(&info);
  };
  if (call_bpf(BPF_OBJ_GET_INFO_BY_FD, request, describe) != 0) return;
  const std::string name(info.name, strnlen(info.name, sizeof info.name));
  for (size_t index = 0; index < addresses.size() && addresses[index] != 0; ++index) {
    functions.push_back(
        {addresses[index], sizes[index], name.empty() ? "bpf_prog" : "bpf_prog_" + name});
  }
}

}  // namespace

std::vector<BpfFunction> list_bpf_functions() {
  std::vector<BpfFunction> functions;
  uint32_t id = 0;
  for (size_t count = 0; count < max_bpf_programs; ++count) {
    bpf_attr request;
    if (call_bpf(BPF_PROG_GET_NEXT_ID, request, [&] { request.start_id = id; }) != 0) break;
    id = request.next_id;
    add_program(id, functions);
  }
  return functions;
}

}  // namespace wick::symbolize
