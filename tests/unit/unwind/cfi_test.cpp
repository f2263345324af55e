#include <elf.h>

#include "oracle.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

void check_against_libdw(const std::string& path, const std::string& described_path,
                         elf::CfiSection section, size_t at_least) {
  Binary binary(path);
  const OracleReport report = compare_with_libdw(binary, Binary(described_path), section);
  CHECK_THAT(report.differences, Catch::Equals(std::vector<std::string>()));
  CHECK(report.compared >= at_least);
  // Only longjmp, setcontext and their kin, which name the caller's stack pointer.
  CHECK(report.unsupported <= 24);
}

std::string compile_frames(const Scratch& scratch, const std::string& compiler) {
  scratch.run(compiler + " -O2 -o frames " + unwind_programs + "frames.c");
  return scratch.path("frames");
}

TEST_CASE("rules agree with libdw on the system's own files") {
  const std::string path =
      GENERATE(system_libraries + "libc.so.6", system_libraries + "libstdc++.so.6",
               system_libraries + "ld-linux-x86-64.so.2", system_libraries + "libcrypto.so.3",
               std::string("/bin/bash"), std::string("/usr/bin/xz"));
  CAPTURE(path);
  check_against_libdw(path, path, elf::CfiSection::EhFrame, 1000);
}

TEST_CASE("rules agree with libdw however a program is built") {
  const std::string compiler = GENERATE("gcc -fstack-clash-protection", "gcc -fuse-ld=gold -no-pie",
                                        "gcc -fcf-protection -Wl,-z,ibtplt", "clang-19");
  CAPTURE(compiler);
  const Scratch scratch;
  const std::string path = compile_frames(scratch, compiler);
  check_against_libdw(path, path, elf::CfiSection::EhFrame, 30);
}

TEST_CASE("a static program has rules without a search table") {
  const Scratch scratch;
  const std::string path = compile_frames(scratch, "gcc -static -Wl,--no-eh-frame-hdr");
  REQUIRE(Binary(path).file().segment(PT_GNU_EH_FRAME) == nullptr);
  check_against_libdw(path, path, elf::CfiSection::EhFrame, 10000);
}

TEST_CASE(".debug_frame describes what .eh_frame lacks") {
  const Scratch scratch;
  const std::string path = compile_frames(scratch, "gcc -g -fno-asynchronous-unwind-tables");
  Binary binary(path);
  const elf::Address main = binary.symbols().at("main");
  CHECK(!elf::EhFrame(binary.file()).function_start(main + 1));
  CHECK(elf::EhFrame(binary.file(), elf::CfiSection::DebugFrame).function_start(main + 1) == main);
  check_against_libdw(path, path, elf::CfiSection::DebugFrame, 30);
}

TEST_CASE("a file without section headers keeps its rules") {
  const Scratch scratch;
  const std::string original = system_libraries + "ld-linux-x86-64.so.2";
  const std::string path = scratch.write("bare", without_sections(original));
  REQUIRE(Binary(path).file().sections().empty());
  check_against_libdw(path, original, elf::CfiSection::EhFrame, 1000);
}

TEST_CASE("function_start finds the enclosing function and never a neighbour") {
  const Scratch scratch;
  scratch.run("gcc -nostdlib -static -o shapes " + unwind_programs + "shapes.S");
  const Binary binary(scratch.path("shapes"));
  const auto symbols = binary.symbols();
  const elf::Address first = symbols.at("described");
  const elf::Address last = symbols.at("switches_stacks");
  elf::EhFrame frames(binary.file());
  CHECK(frames.function_start(first) == first);
  CHECK(frames.function_start(first + 3) == first);
  CHECK(frames.function_start(last) == last);
  for (const elf::Address outside : {uint64_t{0}, first - 1, last - 1, last + 1, UINT64_MAX}) {
    CHECK(!frames.function_start(outside));
  }
}

TEST_CASE("a chunk outside the code has one unknown row") {
  Binary binary("/bin/bash");
  const unwind::Chunk chunk = binary.builder().build(UINT32_MAX);
  REQUIRE(is_well_formed(chunk));
  CHECK(chunk.rows.size() == 1);
  CHECK(describe(chunk.rules[0]) == "unknown");
  CHECK(!binary.builder().is_go());
}

TEST_CASE("rules beyond a chunk's limit are unsupported") {
  const Scratch scratch;
  scratch.write("many.s", R"(.globl _start
    _start: .cfi_startproc
    .rept 5000; push %rax; .cfi_adjust_cfa_offset 8; .endr
    .cfi_endproc)"
                          "\n");
  scratch.run("gcc -nostdlib -static -o many many.s");
  Binary binary(scratch.path("many"));
  CHECK(describe(binary.rule_at(binary.file().entry() + 4000)) == "rsp+32008");
  CHECK(describe(binary.rule_at(binary.file().entry() + 4999)) == "unsupported");
}

}  // namespace
}  // namespace wick::test
