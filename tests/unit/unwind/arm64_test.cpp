// Rules for arm64 files, which are built and read on any host.
#include <random>

#include "accuracy.hpp"
#include "binary.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "unwind/arm64/instruction.hpp"

namespace wick::test {
namespace {

namespace arm = unwind::arm64;

const std::string arm_libraries = "/usr/aarch64-linux-gnu/lib/";

std::string describe_arm(const wick_rule& rule) {
  if (rule.kind != WICK_RULE_REGISTER) {
    const std::string kind = describe({.kind = rule.kind});
    return kind.substr(0, kind.find(' '));
  }
  const auto name = [](int number) {
    return number == arm::sp ? "sp" : fmt::format("x{}", number);
  };
  const int64_t shift = int64_t{rule.argument} * WICK_RULE_SLOT_STRIDE;
  std::string text = fmt::format("{}{:+}", name(rule.cfa_register), rule.cfa_offset);
  text += (rule.flags & WICK_RULE_RA_IN_REGISTER) != 0
              ? " ra=" + name(rule.ra_offset)
              : fmt::format(" ra{:+}", shift + rule.ra_offset);
  if (rule.fp_offset != 0) text += fmt::format(" fp{:+}", shift + rule.fp_offset);
  return (rule.flags & WICK_RULE_FP_LOST) != 0 ? text + " fp=lost" : text;
}

template <typename Visit>
void for_each_arm_instruction(const Binary& binary, unwind::Range range, Visit visit) {
  const auto offset = static_cast<uint64_t>(binary.file().offset_of(range.begin).value());
  const auto bytes = binary.file().read(offset, range.size(), range.size()).value();
  for (elf::Address at = range.begin; at < range.end; at += arm::instruction_bytes) {
    visit(at, arm::decode(unwind::Code{range.begin, bytes}, at));
  }
}

// GCC counts from sp even where x29 points at its own slot, and inference then prefers x29.
bool is_same_arm_frame(const wick_rule& truth, wick_rule inferred) {
  const int64_t fp_slot = int64_t{inferred.argument} * WICK_RULE_SLOT_STRIDE + inferred.fp_offset;
  if (truth.cfa_register == arm::sp && inferred.cfa_register == arm::fp &&
      inferred.cfa_offset == -fp_slot) {
    inferred.cfa_register = arm::sp;
    inferred.cfa_offset = truth.cfa_offset;
  }
  return describe_arm(truth) == describe_arm(inferred);
}

// At the calls, where the table is exact.
Accuracy measure_arm_inference(const std::string& path) {
  const Scratch scratch;
  Binary original(path);
  Binary hidden(scratch.write("hidden", without_cfi(path)));
  const elf::Section& text = *original.file().section(".text");
  Accuracy accuracy;
  const auto compare = [&](elf::Address at, const arm::Instruction& one) {
    if (one.operation != arm::Operation::Call) return;
    const wick_rule truth = original.rule_at(at);
    const wick_rule inferred = hidden.rule_at(at);
    if (truth.kind == WICK_RULE_UNSUPPORTED || truth.kind == WICK_RULE_UNKNOWN) return;
    auto verdict = is_same_arm_frame(truth, inferred) ? &Tally::right : &Tally::wrong;
    if (inferred.kind == WICK_RULE_UNKNOWN) verdict = &Tally::unknown;
    ++(accuracy.calls.*verdict);
    if (verdict == &Tally::right) return;
    accuracy.misses.push_back(
        fmt::format("{:x}: {}, not {}", at, describe_arm(inferred), describe_arm(truth)));
  };
  for_each_arm_instruction(original, {text.address, text.address + text.size}, compare);
  return accuracy;
}

TEST_CASE("arm64: hand-written frames get the rules that they name") {
  const bool stripped = GENERATE(false, true);
  const Scratch scratch;
  scratch.run("aarch64-linux-gnu-gcc -nostdlib -static -o shapes " + unwind_programs +
              "shapes_arm64.S && aarch64-linux-gnu-strip -o stripped shapes");
  Binary binary(scratch.path(stripped ? "stripped" : "shapes"));
  size_t checked = 0;
  for (const auto& [name, address] : Binary(scratch.path("shapes")).symbols()) {
    if (!name.starts_with("expect ")) continue;
    CAPTURE(stripped, name);
    CHECK(describe_arm(binary.rule_at(address)) == name.substr(7, name.find(" #") - 7));
    ++checked;
  }
  CHECK(checked >= 30);
}

TEST_CASE("arm64: inferred rules match the CFI that was hidden") {
  const std::string name = GENERATE("libc.so.6", "ld-linux-aarch64.so.1", "libstdc++.so.6");
  const auto [calls, instructions, misses] = measure_arm_inference(arm_libraries + name);
  CAPTURE(name, calls.right, calls.unknown, calls.wrong);
  CHECK(calls.total() > 1000);
  CHECK(calls.percent(calls.right) >= 98);
  CHECK(calls.percent(calls.wrong) <= 0.1);
}

TEST_CASE("arm64: inferred rules match what GCC says of its own frames") {
  const std::string flags =
      GENERATE("-O2 -fstack-clash-protection", "-O0", "-Os -fomit-frame-pointer",
               "-O2 -mbranch-protection=standard");
  const Scratch scratch;
  scratch.run("aarch64-linux-gnu-gcc " + flags + " -s -o frames " + unwind_programs + "frames.c");
  const Accuracy accuracy = measure_arm_inference(scratch.path("frames"));
  CAPTURE(flags);
  CHECK_THAT(accuracy.misses, Catch::Equals(std::vector<std::string>()));
  CHECK(accuracy.calls.right >= 7);
}

TEST_CASE("arm64: a table that describes only calls is corrected in the epilogues") {
  const Scratch scratch;
  const std::string build =
      "clang-19 --target=aarch64-linux-gnu -O2 " + unwind_programs + "frames.c";
  scratch.run(build + " -o exact");
  scratch.run(build + " -o coarse -fno-asynchronous-unwind-tables -funwind-tables");
  Binary exact(scratch.path("exact"));
  Binary coarse(scratch.path("coarse"));
  const elf::Section& text = *coarse.file().section(".text");
  size_t returns = 0;
  const auto check = [&](elf::Address at, const arm::Instruction& one) {
    if (one.operation != arm::Operation::Return) return;
    CAPTURE(at);
    CHECK(describe_arm(coarse.rule_at(at)) == "sp+0 ra=x30");
    ++returns;
  };
  for_each_arm_instruction(coarse, {text.address, text.address + text.size}, check);
  CHECK(returns >= 5);
  CHECK(coarse.file().section(".eh_frame")->size < exact.file().section(".eh_frame")->size);
}

TEST_CASE("arm64: any bytes give a well-formed chunk") {
  const Scratch scratch;
  scratch.run("aarch64-linux-gnu-gcc -O2 -o frames " + unwind_programs + "frames.c");
  const Binary original(scratch.path("frames"));
  const std::string bytes = without_sections(scratch.path("frames"));
  const uint64_t start = original.file().section(".text")->offset;
  const elf::Section& frames = *original.file().section(".eh_frame");
  std::minstd_rand random(1);
  for (int round = 0; round < 100; ++round) {
    std::string damaged = bytes;
    for (int change = 0; change < 30; ++change) {
      damaged[start + random() % (frames.offset + frames.size - start)] =
          static_cast<char>(random());
    }
    CHECK(is_well_formed(Binary(scratch.write("damaged", damaged)).builder().build(0)));
  }
}

TEST_CASE("arm64: inference on Debian's files", "[.report]") {
  const std::string sysroot = "/var/cache/wick-guests/arm64-sysroot";
  for (const char* path :
       {"/lib/aarch64-linux-gnu/libc.so.6", "/usr/lib/aarch64-linux-gnu/libstdc++.so.6",
        "/usr/lib/aarch64-linux-gnu/libcrypto.so.3", "/usr/bin/python3.11"}) {
    const auto [calls, instructions, misses] = measure_arm_inference(sysroot + path);
    fmt::print("{}: {} calls, {:.2f}% right, {:.2f}% unknown, {} different\n", path, calls.total(),
               calls.percent(calls.right), calls.percent(calls.unknown), calls.wrong);
    for (size_t i = 0; i < misses.size(); i += misses.size() / 8 + 1)
      fmt::print("  {}\n", misses[i]);
  }
}

}  // namespace
}  // namespace wick::test
