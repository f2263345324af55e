#include <elf.h>
#include <fcntl.h>

#include <cstring>
#include <random>

#include "base/files.hpp"
#include "binary.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"

namespace wick::test {
namespace {

// Uses every entry point on a few places in `code`, a range of file offsets.
void exercise(const elf::ElfFile& file, unwind::Range code, std::mt19937_64& random) {
  unwind::TableBuilder builder(file);
  elf::EhFrame frames(file);
  auto go = elf::GoTable::open(file);
  REQUIRE(is_well_formed(builder.build((code.begin + random() % code.size()) >> WICK_CHUNK_BITS)));
  for (int count = 0; count < 8; ++count) {
    const auto address = file.address_of(elf::FileOffset{code.begin + random() % code.size()});
    if (!address) continue;
    REQUIRE(frames.function_start(*address).value_or(0) <= *address);
    if (go) REQUIRE(go->frames_at(*address).size() <= 64);
  }
}

unwind::Range offsets_of(const Binary& binary, const char* name) {
  const elf::Section* section = binary.file().section(name);
  return section ? unwind::Range{section->offset, section->offset + section->size}
                 : unwind::Range{};
}

// A scratch copy of a file, changed in place.
class Victim {
 public:
  explicit Victim(const std::string& original)
      : bytes_(must(read_file(original, 1 << 28))),
        fd_(must(open_file(scratch_.write("victim", bytes_), O_RDWR))) {}

  int fd() const { return fd_.get(); }

  void overwrite(uint64_t offset, uint64_t value, size_t size) {
    REQUIRE(pwrite(fd(), &value, size, static_cast<off_t>(offset)) > 0);
  }

  void repair(unwind::Range range) {
    REQUIRE(pwrite(fd(), &bytes_.at(range.begin), range.size(), static_cast<off_t>(range.begin)) >
            0);
  }

  void resize(uint64_t size) const { REQUIRE(ftruncate(fd(), static_cast<off_t>(size)) == 0); }

 private:
  Scratch scratch_;
  std::string bytes_;
  Fd fd_;
};

std::string sample_file(const Scratch& scratch, const std::string& kind) {
  if (kind == "shared") return system_libraries + "ld-linux-x86-64.so.2";
  if (kind == "go") {
    scratch.run("cp " + unwind_programs + "inlined.go . && go build -o sample inlined.go");
  } else {
    scratch.run(kind + " -O2 -g -static -o sample " + unwind_programs + "frames.c");
  }
  return scratch.path("sample");
}

TEST_CASE("mutated files give well-formed chunks") {
  const std::string kind =
      GENERATE("shared", "go", "gcc", "musl-gcc -fno-asynchronous-unwind-tables");
  const Scratch scratch;
  const std::string path = sample_file(scratch, kind);
  const Binary original(path);
  std::vector<unwind::Range> targets{{16, 64 + 56 * original.file().segments().size()},
                                     {original.file().size() - 2048, original.file().size()}};
  for (const char* name : {".text", ".eh_frame", ".eh_frame_hdr", ".debug_frame", ".gopclntab",
                           ".noptrdata", ".go.module", ".symtab"}) {
    if (const auto range = offsets_of(original, name); range.size() > 8) targets.push_back(range);
  }
  Victim victim(path);
  std::mt19937_64 random(Catch::rngSeed());
  for (int round = 0; round < 150; ++round) {
    const unwind::Range target = targets[round % targets.size()];
    for (uint64_t count = 1 + random() % (1 + std::min<uint64_t>(target.size() / 64, 500));
         count > 0; --count) {
      const std::array<uint64_t, 4> values{0, UINT64_MAX, INT64_MAX, random()};
      victim.overwrite(target.begin + random() % (target.size() - 8), values.at(random() % 4),
                       size_t{1} << random() % 4);
    }
    CAPTURE(kind, round);
    if (const auto file = elf::ElfFile::open(victim.fd())) {
      exercise(*file, offsets_of(original, ".text"), random);
    }
    victim.repair(target);
  }
}

TEST_CASE("a file that shrinks gives well-formed chunks") {
  const std::string kind = GENERATE("shared", "go", "gcc");
  const Scratch scratch;
  const std::string path = sample_file(scratch, kind);
  const unwind::Range code = offsets_of(Binary(path), ".text");
  const Victim victim(path);
  const auto whole = must(elf::ElfFile::open(victim.fd()));
  unwind::TableBuilder used(whole);
  used.build(code.begin >> WICK_CHUNK_BITS);
  std::mt19937_64 random(Catch::rngSeed());
  for (uint64_t size = whole.size(); size > 0; size = size * 3 / 4) {
    victim.resize(size);
    REQUIRE(is_well_formed(used.build(code.begin >> WICK_CHUNK_BITS)));
    exercise(whole, code, random);
    if (const auto cut = elf::ElfFile::open(victim.fd())) exercise(*cut, code, random);
  }
}

uint64_t bytes_read_so_far() {
  return std::stoull(must(read_file("/proc/self/io", 4096)).substr(std::strlen("rchar: ")));
}

TEST_CASE("a sparse file whose every part claims a terabyte costs a bounded read") {
  constexpr uint64_t huge = uint64_t{1} << 40;
  const std::string kind = GENERATE("shared", "go", "gcc");
  const Scratch scratch;
  const std::string path = sample_file(scratch, kind);
  const Binary original(path);
  Victim victim(path);
  victim.resize(2 * huge);
  const auto header = elf::PagedReader(original.file(), 1 << 16).read<Elf64_Ehdr>(0).value();
  const bool moved = GENERATE(false, true);
  for (size_t index = 0; index < header.e_phnum; ++index) {
    const uint64_t entry = header.e_phoff + index * sizeof(Elf64_Phdr);
    victim.overwrite(entry + offsetof(Elf64_Phdr, p_filesz), huge, 8);
    if (moved && (original.file().segments()[index].flags & PF_W) != 0) {
      victim.overwrite(entry + offsetof(Elf64_Phdr, p_offset), huge, 8);
    }
  }
  for (size_t index = 0; index < header.e_shnum; ++index) {
    if (index == header.e_shstrndx) continue;
    const uint64_t entry = header.e_shoff + index * sizeof(Elf64_Shdr);
    victim.overwrite(entry + offsetof(Elf64_Shdr, sh_size), huge, 8);
    if (moved) victim.overwrite(entry + offsetof(Elf64_Shdr, sh_offset), huge, 8);
  }
  const auto file = must(elf::ElfFile::open(victim.fd()));
  const uint64_t before = bytes_read_so_far();
  unwind::TableBuilder builder(file);
  for (const uint32_t chunk : {0, 1, 1 << 20}) CHECK(is_well_formed(builder.build(chunk)));
  CHECK(bytes_read_so_far() - before < 128 << 20);
}

TEST_CASE("a damaged record costs only its own function") {
  const std::string path = system_libraries + "libc.so.6";
  Binary original(path);
  const elf::Section& text = *original.file().section(".text");
  std::vector<std::pair<unwind::Range, elf::Address>> functions;
  elf::EhFrame(original.file())
      .for_each(text.address + 100'000, text.address + 130'000, [&](const elf::Fde& fde) {
        functions.push_back({{fde.start, fde.end}, fde.instructions_address});
      });
  REQUIRE(functions.size() > 10);
  std::string bytes = must(read_file(path, 1 << 28));
  // Its length, its pointer to the CIE and its range.
  const auto record = static_cast<size_t>(original.file().offset_of(functions[5].second).value());
  bytes.replace(record - 17, 17, 17, '\xee');
  const Scratch scratch;
  Binary damaged(scratch.write("damaged", bytes));
  CHECK(!elf::EhFrame(damaged.file()).function_start(functions[5].first.begin));
  functions.erase(functions.begin() + 5);
  for (const auto& [range, unused] : functions) {
    CHECK(elf::EhFrame(damaged.file()).function_start(range.end - 1) == range.begin);
    const elf::Address middle = range.begin + range.size() / 2;
    CHECK(describe(damaged.rule_at(middle)) == describe(original.rule_at(middle)));
  }
}

}  // namespace
}  // namespace wick::test
