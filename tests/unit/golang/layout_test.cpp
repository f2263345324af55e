#include <elf.h>

#include <random>
#include <sstream>

#include "elf/go_build.hpp"
#include "golang/loads.hpp"
#include "subject.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using golang::loads_of;

std::span<const uint8_t> bytes_of(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const uint8_t*>(words.data()), words.size() * sizeof words[0]};
}

void check_against_symbols(GoSubject& subject) {
  const golang::Layout layout = must(golang::find_layout(subject.file(), subject.table()));
  CHECK(layout.goroutines.value().count == subject.symbol("runtime.allglen"));
  CHECK(layout.goroutines->array == subject.symbol("runtime.allgptr"));
  CHECK(layout.heap.value().buckets == subject.symbol("runtime.mbuckets"));
  CHECK(layout.heap->rate == subject.symbol("runtime.MemProfileRate"));
  CHECK(layout.heap->has_reader);
}

}  // namespace

TEST_CASE("a stripped runtime's variables are where its symbols said") {
  check_against_symbols(GoSubject::built_for("amd64"));
  check_against_symbols(GoSubject::built_for("arm64"));
  GoSubject newer("go", "amd64");
  check_against_symbols(newer);
}

// WICK_TEST_GO lists go commands.
TEST_CASE("so they are with other toolchains", "[.toolchains]") {
  const char* listed = std::getenv("WICK_TEST_GO");
  REQUIRE(listed != nullptr);
  std::istringstream commands(listed);
  for (std::string go; commands >> go;) {
    for (const char* processor : {"amd64", "arm64"}) {
      CAPTURE(go, processor);
      GoSubject subject(go, processor);
      check_against_symbols(subject);
    }
  }
}

TEST_CASE("a release is read from any spelling of the version") {
  CHECK(elf::parse_go_release("go1.26.8") == 26);
  CHECK(elf::parse_go_release("go1.18") == 18);
  CHECK(elf::parse_go_release("go1.27rc1 X:boringcrypto") == 27);
  CHECK(elf::parse_go_release("devel go1.28-0123abc Tue Jan 1") == 28);
  for (const char* text : {"", "unknown", "go1.", "go1.-3", "go2.0", "go1.99999999999999999999"}) {
    CHECK(!elf::parse_go_release(text));
  }
}

TEST_CASE("on x86-64 only loads of whole words count") {
  const std::vector<uint8_t> code = {
      0x8b, 0x0d, 0x10, 0,    0, 0,     // mov ecx, [rip+0x10]
      0x48, 0x8d, 0x0d, 0x10, 0, 0, 0,  // lea rcx, [rip+0x10]
      0x48, 0x8b, 0x0d, 0x20, 0, 0, 0,  // mov rcx, [rip+0x20]
      0x48, 0x89, 0x0d, 0x30, 0, 0, 0,  // mov [rip+0x30], rcx
      0x48, 0x89, 0xc8,                 // mov rax, rcx
      0x48, 0x8b, 0x48, 0x08,           // mov rcx, [rax+8]
  };
  const golang::Loads loads = loads_of(EM_X86_64, {0x1000, code});
  CHECK(loads.globals == std::vector<elf::Address>{0x1000 + 20 + 0x20});
  CHECK(!loads.first_field);
  CHECK(loads_of(EM_X86_64, {0x1000, std::span(code).last(4)}).first_field == 8U);
}

TEST_CASE("on arm64 an address is followed until its register is reused") {
  const std::vector<uint32_t> words = {
      0xb0000001,  // adrp x1, the next page
      0x91004021,  // add x1, x1, 16
      0xc8dffc21,  // ldar x1, [x1]
      0xf9400422,  // ldr x2, [x1, 8]
      0xb000001b,  // adrp x27, the next page
      0xb9400762,  // ldr w2, [x27, 4]
      0xf9401362,  // ldr x2, [x27, 32]
      0xf9400c00,  // ldr x0, [x0, 24]
  };
  const golang::Loads loads = loads_of(EM_AARCH64, {0x1000, bytes_of(words)});
  CHECK(loads.globals == std::vector<elf::Address>{0x2010, 0x2020});
  CHECK(loads.first_field == 24U);
}

TEST_CASE("an address that is passed to a function is noted") {
  const std::vector<uint8_t> code = {
      0x48, 0x8d, 0x05, 0x10, 0, 0, 0,  // lea rax, [rip+0x10]
      0xe8, 0x20, 0,    0,    0,        // call
      0xe8, 0x20, 0,    0,    0,        // call, with whatever the first returned
  };
  const std::vector<uint32_t> words = {0xb0000000, 0x91004000, 0x94000004, 0x94000004};
  const auto x86_64 = loads_of(EM_X86_64, {0x1000, code}).calls;
  const auto arm64 = loads_of(EM_AARCH64, {0x1000, bytes_of(words)}).calls;
  REQUIRE((x86_64.size() == 1 && arm64.size() == 1));
  CHECK((x86_64[0].function == 0x102c && x86_64[0].argument == 0x1017));
  CHECK((arm64[0].function == 0x1018 && arm64[0].argument == 0x2010));
}

TEST_CASE("random code gives no more loads than it has instructions") {
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    std::vector<uint8_t> code(random() % 256);
    for (uint8_t& byte : code) byte = static_cast<uint8_t>(random());
    for (const uint16_t machine : {EM_X86_64, EM_AARCH64}) {
      REQUIRE(loads_of(machine, {0x1000, code}).globals.size() <= code.size() / 4);
    }
  }
}

}  // namespace wick::test
