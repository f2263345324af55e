#include "accuracy.hpp"
#include "binary.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

using unwind::x86_64::Operation;

TEST_CASE("hand-written frames get the rules that they name") {
  const bool stripped = GENERATE(false, true);
  const Scratch scratch;
  scratch.run("gcc -nostdlib -static -o shapes " + unwind_programs + "shapes.S");
  scratch.run("strip -o stripped shapes");
  Binary binary(scratch.path(stripped ? "stripped" : "shapes"));
  size_t checked = 0;
  for (const auto& [name, address] : Binary(scratch.path("shapes")).symbols()) {
    if (!name.starts_with("expect ")) continue;
    CAPTURE(stripped, name);
    CHECK(describe(binary.rule_at(address)) == name.substr(7, name.find(" #") - 7));
    ++checked;
  }
  CHECK(checked >= 30);
}

TEST_CASE("inferred rules match the CFI that was hidden") {
  const auto [path, least_right] = GENERATE(table<std::string, double>({
      {system_libraries + "libc.so.6", 98},
      {system_libraries + "ld-linux-x86-64.so.2", 97},
      {system_libraries + "libzstd.so.1", 99},
      {"/bin/bash", 99},
      // A quarter of its calls are in landing pads and cold parts, far from their functions.
      {system_libraries + "libstdc++.so.6", 70},
  }));
  const Accuracy accuracy = measure_inference(path);
  const auto& [calls, instructions, misses] = accuracy;
  CAPTURE(path, calls.right, calls.unknown, calls.wrong);
  CHECK(calls.total() > 1000);
  CHECK(calls.percent(calls.right) >= least_right);
  CHECK(calls.percent(calls.wrong) <= 0.05);
  CHECK(instructions.percent(instructions.right) >= least_right);
  CHECK(instructions.percent(instructions.wrong) <= 0.1);
}

TEST_CASE("inferred rules match what compilers say of their own frames") {
  const std::string compiler = GENERATE("gcc -O2 -fstack-clash-protection", "gcc -O0", "gcc -Os",
                                        "clang-19 -O2 -fstack-clash-protection");
  const Scratch scratch;
  scratch.run(compiler + " -s -o frames " + unwind_programs + "frames.c");
  const Accuracy accuracy = measure_inference(scratch.path("frames"));
  CAPTURE(compiler);
  CHECK_THAT(accuracy.misses, Catch::Equals(std::vector<std::string>()));
  CHECK(accuracy.calls.right >= 7);
}

TEST_CASE("nearly every call in musl has a rule") {
  const Scratch scratch;
  scratch.run("musl-gcc -O2 -static -s -o static " + unwind_programs + "frames.c");
  const bool shared = GENERATE(false, true);
  Binary binary(shared ? "/usr/lib/x86_64-linux-musl/libc.so" : scratch.path("static"));
  const elf::Section& text = *binary.file().section(".text");
  Tally calls;
  for (const auto& one : binary.instructions({text.address, text.address + text.size})) {
    if (one.operation != Operation::Call) continue;
    ++(binary.rule_at(one.next() - 1).kind == WICK_RULE_UNKNOWN ? calls.unknown : calls.right);
  }
  CAPTURE(shared, calls.right, calls.unknown);
  CHECK(calls.total() > 100);
  // abort ends in two calls that nothing can reach.
  CHECK(calls.unknown <= 2 + calls.total() / 1000);
  CHECK(describe(binary.rule_at(binary.file().entry())) == "root");
}

TEST_CASE("the dynamic linker's entry is a root at both of its calls") {
  Binary binary(system_libraries + "ld-linux-x86-64.so.2");
  int calls = 0;
  for (const auto& one :
       binary.instructions({binary.file().entry(), binary.file().entry() + 128})) {
    CHECK(describe(binary.rule_at(one.address)) == "root");
    if (one.operation == Operation::Call) ++calls;
    if (!one.falls_through()) break;
  }
  CHECK(calls == 2);
}

// Run by hand: it prints the figures in the manual.
TEST_CASE("report the accuracy of inference", "[.report]") {
  for (const char* path : {"/usr/lib/x86_64-linux-gnu/libc.so.6", "/bin/bash", "/usr/bin/git",
                           "/usr/bin/perl", "/usr/lib/x86_64-linux-gnu/libcrypto.so.3",
                           "/usr/lib/x86_64-linux-gnu/libstdc++.so.6", "/usr/bin/python3.11"}) {
    const Tally calls = measure_inference(path).calls;
    CHECK(calls.total() > 0);
    fmt::print("{}: {} calls, {:.2f}% right, {:.2f}% unknown, {} wrong\n", path, calls.total(),
               calls.percent(calls.right), calls.percent(calls.unknown), calls.wrong);
  }
}

}  // namespace
}  // namespace wick::test
