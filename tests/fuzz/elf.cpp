// ELF headers, call frame information, Go's tables, the rules built from them, symbols, DWARF
// and the recognition of runtimes.
#include <elf.h>
#include <sys/auxv.h>

#include <algorithm>
#include <filesystem>
#include <random>

#include "base/files.hpp"
#include "debuginfo/links.hpp"
#include "debuginfo/resolver.hpp"
#include "golang/layout.hpp"
#include "runtime/runtime.hpp"
#include "support/harness.hpp"
#include "unwind/table_builder.hpp"

namespace wick::fuzz {
namespace {

constexpr uint64_t probes = 16;
constexpr uint64_t go_window_bytes = 2048;

struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;
};

const elf::Segment* code_of(const elf::ElfFile& file) {
  const auto segments = file.segments();
  const auto found = std::ranges::find_if(
      segments, [](const auto& each) { return each.type == PT_LOAD && (each.flags & PF_X) != 0; });
  return found == segments.end() ? nullptr : &*found;
}

std::vector<elf::FileOffset> probe_offsets(const elf::ElfFile& file) {
  std::vector<Extent> places;
  if (const elf::Segment* code = code_of(file)) places.push_back({code->offset, code->file_size});
  for (const char* name : {".text", ".plt", ".plt.sec"}) {
    if (const auto* section = file.section(name))
      places.push_back({section->offset, section->size});
  }
  std::vector<elf::FileOffset> offsets;
  for (const Extent& place : places) {
    for (uint64_t i = 0; i < probes; ++i) {
      const uint64_t offset = place.offset + place.size / probes * i;
      offsets.push_back(elf::FileOffset{offset & WICK_FRAME_OFFSET_MASK});
    }
  }
  std::ranges::sort(offsets);
  offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
  return offsets;
}

// The kernel indexes with these.
void require_well_formed(const unwind::Chunk& chunk) {
  require(!chunk.rows.empty() && chunk.rows[0] >> WICK_CHUNK_BITS == 0);
  require(std::ranges::is_sorted(chunk.rows) && chunk.rules.size() <= WICK_CHUNK_MAX_RULES);
  for (const wick_row row : chunk.rows) require((row & 0xffff) < chunk.rules.size());
  for (const wick_rule& rule : chunk.rules) {
    require(std::max(rule.cfa_register, rule.index_register) < 32);  // as many as arm64 has
  }
}

// A Go program has a megabyte of tables, of which these describe one probed function.
void add_go_places(const elf::ElfFile& file, std::string_view bytes, std::minstd_rand& random,
                   std::vector<Extent>& places) {
  const auto module = elf::find_go_module(file);
  const auto table = elf::GoTable::open(file);
  const elf::Segment* code = code_of(file);
  if (!module || !table || code == nullptr || code->file_size == 0) return;
  elf::PagedReader reader(file, 1 << 20);
  const auto function = table->function_at(reader, code->address + random() % code->file_size);
  if (!function) return;
  places = {{0, 512}, {code->offset, code->file_size}, {module->names.offset - 72, 72}};
  places.push_back({module->names.offset + function->name, 32});
  places.push_back({module->unit_files.offset + 4 * uint64_t{function->unit}, 64});
  for (const uint32_t values :
       {function->sp_deltas, function->files, function->lines, function->inline_indexes}) {
    places.push_back({module->pc_values.offset + values, 24});
  }
  const auto entry = static_cast<uint32_t>(function->entry - module->text);
  const size_t row = bytes.find(bytes_of(entry), module->functions.offset);
  places.push_back({row, 16});
  places.push_back({bytes.find(bytes_of(entry) + bytes_of(function->name), row), 96});
  const std::string length = bytes_of(module->function_count + 1);
  places.push_back({bytes.rfind(length + length) - 136, 400});
  for (const elf::Address base : module->function_data_candidates) {
    const auto tree = file.offset_of(base + function->inline_tree.value_or(0));
    if (tree && function->inline_tree) places.push_back({static_cast<uint64_t>(*tree), 64});
  }
}

// Each table is as likely to be changed as any other, whatever its size.
Extent choose_place(std::string_view bytes, std::minstd_rand& random) {
  const auto header = value_of<Elf64_Ehdr>(bytes);
  std::vector<Extent> places = {{0, bytes.size()},
                                {0, sizeof header + header.e_phnum * sizeof(Elf64_Phdr)},
                                {header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)}};
  const Fd fd = file_holding(bytes);
  if (const auto file = elf::ElfFile::open(fd.get())) {
    for (const elf::Section& each : file->sections()) places.push_back({each.offset, each.size});
    add_go_places(*file, bytes, random, places);
  }
  std::erase_if(places, [&](Extent each) { return each.offset >= bytes.size() || each.size == 0; });
  if (places.empty()) return {};
  const Extent place = places[random() % places.size()];
  return {place.offset, std::min(place.size, bytes.size() - place.offset)};
}

// Copies of a Go program whose code is cut down to what lies around one function each.
void narrow_go_program(const std::string& path) {
  const std::string bytes = must(read_file(path, 1 << 26));
  const Fd fd = file_holding(bytes);
  const elf::ElfFile file = must(elf::ElfFile::open(fd.get()));
  const elf::Segment& code = *code_of(file);
  const auto table = elf::GoTable::open(file);
  require(table.has_value(), path);
  const size_t header =
      value_of<Elf64_Ehdr>(bytes).e_phoff + (&code - file.segments().data()) * sizeof(Elf64_Phdr);
  elf::PagedReader reader(file, 1 << 28);
  const auto narrow = [&](const elf::GoFunction& function) {
    const std::string name = table->name_of(reader, function);
    if (name != "runtime.mcall" && name != "runtime.asmcgocall" && name != "runtime.sigtramp" &&
        name != "runtime.nanotime1" && name != "main.outer") {
      return;
    }
    auto segment = value_of<Elf64_Phdr>(bytes.substr(header, sizeof(Elf64_Phdr)));
    segment.p_offset += function.entry - code.address;
    segment.p_vaddr = function.entry;
    segment.p_filesz = std::min(go_window_bytes, code.address + code.file_size - function.entry);
    segment.p_memsz = segment.p_filesz;
    write_file(fmt::format("{}-{}", path, name),
               std::string(bytes).replace(header, sizeof segment, bytes_of(segment)));
  };
  table->for_each_function(reader, code.address, code.address + code.file_size, narrow);
  std::filesystem::remove(path);
}

}  // namespace

void write_seeds() {
  shell("\"$TESTS/fuzz/programs/make-elf-seeds\"");
  for (const auto& entry : std::vector(std::filesystem::directory_iterator("."), {})) {
    if (entry.path().native().starts_with("./go-")) narrow_go_program(entry.path());
  }
  std::string bare = must(read_file("frames", 1 << 20));
  write_file("no-sections", bare.replace(offsetof(Elf64_Ehdr, e_shoff), 8, 8, '\0'));
  const auto* vdso = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  write_file("vdso", {reinterpret_cast<const char*>(vdso),
                      vdso->e_shoff + vdso->e_shnum * sizeof(Elf64_Shdr)});
}

void run_input(std::string_view input) {
  const Fd fd = file_holding(input);
  const auto file = elf::ElfFile::open(fd.get());
  if (!file) return;
  require_valid_text(file->build_id());
  if (const auto link = debuginfo::debug_link(*file)) {
    require(link->name.find('/') == std::string::npos);
  }
  if (const auto image = runtime::recognise(*file)) image->common_layout();
  if (const auto table = elf::GoTable::open(*file)) {
    const auto layout = golang::find_layout(*file, *table);
    require(!layout || !layout->goroutines || layout->goroutines->start < 4096);
  }

  const std::vector<elf::FileOffset> offsets = probe_offsets(*file);
  const elf::Segment* code = code_of(*file);
  if (code == nullptr) return;
  const uint64_t chunk = (code->offset & WICK_FRAME_OFFSET_MASK) >> WICK_CHUNK_BITS;
  require_well_formed(unwind::TableBuilder(*file).build(chunk));

  // The copy serves as the dwz file of an input that asks for one.
  const Fd copy = file_holding(debuginfo::alt_link(*file) ? input : "");
  const debuginfo::Question question{.fd = fd.get(),
                                     .companions = {copy.get(), fd.get()},
                                     .offsets = offsets,
                                     .is_vdso = input.find("__vdso_") != std::string_view::npos};
  const auto answers = debuginfo::Resolver(Fd()).answer(question);
  if (!answers) return;
  for (const debuginfo::Answer& answer : *answers) {
    require(!answer.frames.empty());
    for (const auto& frame : answer.frames) require_valid_text(frame.name);
  }
}

}  // namespace wick::fuzz

// Inserting or removing a byte would only break every offset after it.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t /*max_size*/,
                                          unsigned seed) {
  using namespace wick::fuzz;
  std::minstd_rand random(seed);
  const Extent place = choose_place({reinterpret_cast<const char*>(data), size}, random);
  if (place.size == 0) return size;
  const uint64_t skipped = random() % place.size / 4 * 4;
  const uint64_t length = std::min<uint64_t>(place.size - skipped, 4 << random() % 5);
  uint8_t* part = data + place.offset + skipped;
  if (random() % 4 == 0) {
    const std::array<uint64_t, 6> edges = {0, UINT64_MAX, INT64_MAX, 1ULL << 63, 1U << 31, size};
    const uint64_t value = edges[random() % edges.size()] - random() % 2 * (random() % 64);
    std::memcpy(part, &value, std::min(length, sizeof value));
  } else {
    LLVMFuzzerMutate(part, length, length);
  }
  return size;
}
