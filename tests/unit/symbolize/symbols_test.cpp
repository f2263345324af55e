#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include <fstream>
#include <random>

#include "base/text.hpp"
#include "debuginfo/demangle.hpp"
#include "subject.hpp"

namespace wick::test {

using Stacks = std::set<std::string>;
using debuginfo::display_name;

TEST_CASE("C++ names keep only scopes and the function") {
  CHECK(display_name("_ZN2db5Table4scanEj") == "db::Table::scan");
  CHECK(display_name("_ZNK2db5Table4nameB5cxx11Ev") == "db::Table::name");
  CHECK(display_name("_ZNSt6vectorIiSaIiEE9push_backERKi") == "std::vector::push_back");
  CHECK(display_name("_Z3maxIiET_S0_S0_") == "max");
  CHECK(display_name("_ZN2db5TableD2Ev") == "db::Table::~Table");
  CHECK(display_name("_ZNSsC1Ev") == "std::basic_string::basic_string");
  CHECK(display_name("_ZN1AltERKS_") == "A::operator<");
  CHECK(display_name("_ZNK1AcvPKcEv") == "A::operator char*");
  CHECK(display_name("_Znwm") == "operator new");
  CHECK(display_name("_ZN12_GLOBAL__N_14workEv") == "(anonymous namespace)::work");
  CHECK(display_name("_ZZ4mainENKUliE0_clEi") == "main::{lambda}::operator()");
  CHECK(display_name("_ZZ4mainENK3$_0clEi") == "main::{lambda}::operator()");
  CHECK(display_name("_ZThn8_N1A3runEv") == "non-virtual thunk to A::run");
  CHECK(display_name("_Znot_mangled") == "_Znot_mangled");
}

TEST_CASE("Rust names lose their hash") {
  CHECK(display_name("_ZN2db5Table4scan17h0123456789abcdefE.llvm.42") == "db::Table::scan");
  CHECK(display_name("_ZN33_$LT$a..B$u20$as$u20$c..Trait$GT$3run17h0123456789abcdefE") ==
        "<a::B as c::Trait>::run");
  CHECK(display_name("_RNvMCs1234_2dbNtB2_5Table4scan") == "db::Table::scan");
  CHECK(display_name("_RINvCs1234_2db4sortmE") == "db::sort");
}

TEST_CASE("clones and versions share their function's name") {
  for (const char* symbol : {"parse.cold", "parse.isra.0", "parse.constprop.1.cold", "parse.part.0",
                             "parse.llvm.123", "parse.lto_priv.0", "parse.7", "parse@@V_1.2"}) {
    CHECK(display_name(symbol) == "parse");
  }
  CHECK(display_name("_Z5parsei.cold.1") == "parse");
  CHECK(display_name("main._omp_fn.1.cold") == "main._omp_fn.1");
}

TEST_CASE("names are bounded, valid UTF-8") {
  CHECK(display_name(std::string(5000, 'a')) == std::string(1021, 'a') + "...");
  CHECK(display_name("a\xffz") == "a�z");
  // Each argument is a pair of the one before: 2^30 times as long if it were printed.
  std::string bomb = "_Z1fI1pIiiE";
  for (const char previous : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTU")) {
    bomb += fmt::format("S0_IS{0}_S{0}_E", previous);
  }
  CHECK(display_name(bomb + "Evv") == "f");
}

TEST_CASE("the public alias is chosen and a stripped function never takes a neighbour's name") {
  const std::string hash = GENERATE("gnu", "sysv");
  const Scratch scratch;
  const std::string full = build_library(scratch, "full.so", "-g0 -Wl,--hash-style=" + hash);
  const Addresses fetch = bytes_of(full, "fetch64");
  const Addresses neighbour = bytes_of(full, "neighbour");
  CHECK(Subject(full).stacks(fetch) == Stacks{"fetch"});
  CHECK(Subject(full).stacks(neighbour) == Stacks{"neighbour"});

  scratch.run("strip full.so -o bare.so");
  if (GENERATE(false, true)) {
    std::fstream file(scratch.path("bare.so"), std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(offsetof(Elf64_Ehdr, e_shnum)).write("\0\0", 2);
  }
  const Subject bare(scratch.path("bare.so"));
  CHECK(bare.stacks(fetch) == Stacks{"fetch"});
  CHECK(bare.stacks(neighbour) == Stacks{fmt::format("bare.so+{:#x}", neighbour[0])});
}

TEST_CASE("an unsized symbol names only code that must be its own") {
  const Scratch scratch;
  const std::string full = build_library(scratch, "full.so", "-g0");
  scratch.run("strip full.so -o bare.so");
  const Addresses with_cfi = bytes_of(full, "with_cfi");
  const Addresses bare = bytes_of(full, "bare");
  const elf::Address nameless = with_cfi.back() + 2;
  CHECK(Subject(full).stacks(with_cfi) == Stacks{"with_cfi"});
  CHECK(Subject(full).stacks({nameless}) == Stacks{fmt::format("full.so+{:#x}", nameless)});
  CHECK(Subject(full).stacks(bare) == Stacks{"bare"});
  CHECK(Subject(full).stacks(bytes_of(full, "trampoline")) == Stacks{"trampoline"});
  const Subject stripped(scratch.path("bare.so"));
  CHECK(stripped.stacks(with_cfi) == Stacks{"with_cfi"});
  CHECK(stripped.stacks({bare[2]}) == Stacks{fmt::format("bare.so+{:#x}", bare[2])});
}

TEST_CASE("PLT stubs are named as objdump names them") {
  const std::string flags = GENERATE("", "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=gold");
  const Scratch scratch;
  const std::string path = build_library(scratch, "lib.so", flags);
  const std::string listing = scratch.run("objdump -d lib.so | grep '^0.* <[a-z_]*@plt>:$'");
  REQUIRE(listing.find("memcpy@plt") != std::string::npos);
  for (const std::string_view line : split(trim(listing), '\n')) {
    const auto start = *parse_integer<uint64_t>(line.substr(0, 16), 16);
    CHECK(Subject(path).stacks({start, start + 5}) ==
          Stacks{std::string(line.substr(18, line.size() - 20))});
  }
}

TEST_CASE("the C library's functions have their public names") {
  const Scratch scratch;
  const std::string libc(trim(scratch.run("realpath $(gcc -print-file-name=libc.so.6)")));
  const std::vector<std::string> names = {"malloc", "free", "write", "open", "puts", "strchr"};
  Addresses addresses;
  for (const auto& name : names) {
    const auto line = scratch.run(fmt::format("nm -D {} | grep ' {}@@'", libc, name));
    addresses.push_back(*parse_integer<uint64_t>(line.substr(0, 16), 16));
  }
  const auto answers = Subject(libc).frames(addresses);
  for (size_t index = 0; index < names.size(); ++index)
    CHECK(answers[index][0].name == names[index]);
}

TEST_CASE("the vDSO's entry points are named, and so is the code that they jump to") {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  const std::string_view image(reinterpret_cast<const char*>(header),
                               header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
  const Fd fd(memfd_create("vdso", MFD_CLOEXEC));
  must(write_all(fd.get(), image));
  const Scratch scratch;
  scratch.write("vdso", image);
  const std::string line = scratch.run("nm -D vdso | grep ' __vdso_clock_gettime@'");
  std::vector offsets = {elf::FileOffset{*parse_integer<uint64_t>(line.substr(0, 16), 16)}};
  // Whether the entry point is a jump depends on the kernel's build.
  const std::string jump = scratch.run(
      fmt::format("objdump -d --start-address={:#x} vdso | grep -P '^ +\\w+:' | grep -v endbr |"
                  "sed -n '1s/.*jmp  *\\([0-9a-f]*\\) .*/\\1/p'",
                  static_cast<uint64_t>(offsets[0])));
  if (const auto target = parse_integer<uint64_t>(trim(jump), 16)) {
    offsets.push_back(elf::FileOffset{*target + 1});
  }
  const auto symbolizer =
      must(symbolize::NativeSymbolizer::create(std::make_shared<sandbox::Sandbox>()));
  for (const Frames& frames :
       frames_at(*symbolizer, {fd.get(), must(identify(fd.get())), "[vdso]", -1}, offsets)) {
    CHECK(frames[0].name == "__vdso_clock_gettime");
  }
}

TEST_CASE("a name that is reused across a function is what each byte would have been given") {
  const Scratch scratch;
  const std::string path = build_library(scratch, "library.so");
  scratch.run(GENERATE("true", "strip --strip-debug library.so", "strip library.so"));
  const Subject subject(path);
  Addresses addresses;
  for (const elf::Section& section : subject.file().sections()) {
    if ((section.flags & SHF_EXECINSTR) == 0) continue;
    for (uint64_t at = 0; at < section.size; ++at) addresses.push_back(section.address + at);
  }
  std::ranges::shuffle(addresses, std::mt19937(1));

  const auto caching = must(symbolize::NativeSymbolizer::create(
      std::make_shared<sandbox::Sandbox>(), std::chrono::minutes(2)));
  const auto forgetful = must(symbolize::NativeSymbolizer::create(
      std::make_shared<sandbox::Sandbox>(), std::chrono::minutes(2)));
  for (const elf::Address address : addresses) {
    // This empties its cache.
    forgetful->restrict_to(false, 256 << 20);
    forgetful->restrict_to(true, 256 << 20);
    REQUIRE(subject.frames(*caching, {address}) == subject.frames(*forgetful, {address}));
  }
  CHECK(forgetful->counters().asked == addresses.size());
}

TEST_CASE("a function with no source lines is asked about once, with or without a symbol") {
  const Scratch scratch;
  const std::string path = build_library(scratch, "library.so");
  const Addresses addresses = bytes_of(path, GENERATE("fetch64", "neighbour"));
  scratch.run("strip library.so");
  const auto symbolizer = must(symbolize::NativeSymbolizer::create(
      std::make_shared<sandbox::Sandbox>(), std::chrono::minutes(2)));
  const Subject subject(path);
  REQUIRE(addresses.size() > 1);
  subject.frames(*symbolizer, {addresses[addresses.size() / 2]});
  CHECK(subject.stacks(*symbolizer, addresses).size() == 1);
  CHECK(symbolizer->counters().asked == 1);
}

}  // namespace wick::test
