#include "symbolize/kernel.hpp"

#include <linux/bpf.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/fd.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

constexpr std::string_view kernel_image =
    "0000000000001000 A fixed_percpu_data\n"
    "ffffffff81000000 T _stext\n"
    "ffffffff81000000 T startup_64\n"
    "ffffffff810000f0 T __pfx_tcp_sendmsg\n"
    "ffffffff81000100 T tcp_sendmsg\n"
    "ffffffff81000200 t tcp_push.isra.0.cold\n"
    "ffffffff81000300 T _etext\n"
    "ffffffff82000000 D jiffies\n";
constexpr std::string_view module_symbols =
    "ffffffffc0002100 t nft_last\t[nft]\n"
    "ffffffffc0001000 t nft_do_chain\t[nft]\n"
    "ffffffffc0009000 d nft_data\t[nft]\n"
    "ffffffffc0100040 t bpf_prog_0123456789abcdef_gone\t[bpf]\n";
constexpr std::string_view unknown = "[unknown] [k]";

struct FakeKernel {
  explicit FakeKernel(Duration reload_interval)
      : symbolizer({scratch.write("kallsyms", kernel_image), scratch.write("modules", ""),
                    [this] { return bpf; }, reload_interval}) {}

  void load_module() const {
    scratch.write("kallsyms", std::string(kernel_image).append(module_symbols));
    scratch.write("modules", "nft 36864 0 - Live 0xffffffffc0001000\n");
  }
  std::string name(uint64_t address) { return symbolizer.symbolize({&address, 1}).at(0).name; }

  Scratch scratch;
  std::vector<symbolize::BpfFunction> bpf;
  symbolize::KernelSymbolizer symbolizer;
};

}  // namespace

TEST_CASE("kernel addresses are named only inside known text") {
  FakeKernel kernel(std::chrono::hours(1));
  kernel.load_module();
  CHECK(kernel.name(0xffffffff81000000) == "startup_64 [k]");
  CHECK(kernel.name(0xffffffff810001ff) == "tcp_sendmsg [k]");
  CHECK(kernel.name(0xffffffff81000200) == "tcp_push [k]");
  CHECK(kernel.name(0xffffffffc00020ff) == "nft_do_chain [k]");
  CHECK(kernel.name(0xffffffffc0002fff) == "nft_last [k]");
  for (const uint64_t address : {0x1000UL, 0xffffffff81000300, 0xffffffff82000008,
                                 0xffffffffc0003000, 0xffffffffc0100048, UINT64_MAX}) {
    CHECK(kernel.name(address) == unknown);
  }
}

TEST_CASE("modules are followed as they come and go, at a limited rate") {
  const bool may_reload = GENERATE(false, true);
  FakeKernel kernel(may_reload ? Duration() : std::chrono::hours(1));
  CHECK(kernel.name(0xffffffffc0001010) == unknown);
  kernel.load_module();
  CHECK(kernel.name(0xffffffffc0001010) == (may_reload ? "nft_do_chain [k]" : unknown));
}

TEST_CASE("an unloaded module's names are not lent to its successor") {
  FakeKernel kernel(std::chrono::hours(1));
  kernel.load_module();
  REQUIRE(kernel.name(0xffffffffc0001010) == "nft_do_chain [k]");
  kernel.scratch.write("modules", "nft 36864 1 x, Live 0xffffffffc0001000\nx 4096 0 - Live 0x1\n");
  CHECK(kernel.name(0xffffffffc0001010) == "nft_do_chain [k]");
  kernel.scratch.write("modules", "other 36864 0 - Live 0xffffffffc0001000\n");
  CHECK(kernel.name(0xffffffffc0001010) == unknown);
  CHECK(kernel.name(0xffffffff81000100) == "tcp_sendmsg [k]");
}

TEST_CASE("BPF programs are named within their length") {
  FakeKernel kernel(std::chrono::hours(1));
  CHECK(kernel.name(0xffffffffc0200040) == unknown);
  kernel.bpf = {{0xffffffffc0200040, 0x30, "bpf_prog_filter"}};
  CHECK(kernel.name(0xffffffffc020006f) == "bpf_prog_filter [k]");
  CHECK(kernel.name(0xffffffffc0200070) == unknown);
}

TEST_CASE("the running kernel's BPF programs are found") {
  const std::array<bpf_insn, 2> code = {
      {{.code = BPF_ALU64 | BPF_MOV}, {.code = BPF_JMP | BPF_EXIT}}};
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  request.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
  request.insn_cnt = code.size();
  request.insns = reinterpret_cast<uintptr_t>(code.data());
  request.license = reinterpret_cast<uintptr_t>("GPL");
  std::ranges::copy("wick_unit", request.prog_name);
  const Fd program(static_cast<int>(syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request)));
  INFO("this needs root and BPF");
  REQUIRE(program.get() >= 0);
  const auto functions = symbolize::list_bpf_functions();
  const auto found =
      std::ranges::find(functions, "bpf_prog_wick_unit", &symbolize::BpfFunction::name);
  REQUIRE(found != functions.end());
  CHECK(symbolize::KernelSymbolizer().symbolize({&found->address, 1})[0].name ==
        "bpf_prog_wick_unit [k]");
}

TEST_CASE("hidden or missing kernel symbols give a placeholder") {
  FakeKernel kernel(Duration{});
  kernel.scratch.write("kallsyms", "0000000000000000 T _stext\n0000000000000000 T tcp_sendmsg\n");
  CHECK(kernel.name(0xffffffff81000100) == unknown);
  kernel.scratch.run("rm kallsyms");
  CHECK(kernel.name(0xffffffff81000100) == unknown);
}

TEST_CASE("a large table gives back every name") {
  FakeKernel kernel(Duration{});
  std::string listing;
  std::vector<uint64_t> addresses;
  std::vector<std::string> expected;
  for (uint64_t index = 0; index < 5000; ++index) {
    const uint64_t start = 0xffffffff81000000 + index * index * 3;
    const bool code = index % 7 != 3;
    listing += fmt::format("{:x} {} function_{}\n", start, code ? 't' : 'r', index);
    addresses.push_back(start + 2);
    expected.emplace_back(code ? fmt::format("function_{} [k]", index) : unknown);
  }
  kernel.scratch.write("kallsyms", listing);
  CHECK(
      std::ranges::equal(kernel.symbolizer.symbolize(addresses), expected, {}, &SourceFrame::name));
}

}  // namespace wick::test
