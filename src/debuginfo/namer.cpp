#include "debuginfo/namer.hpp"

#include <malloc.h>
#include <zlib.h>

#include <array>

#include "base/time.hpp"
#include "debuginfo/demangle.hpp"
#include "debuginfo/dwarf_index.hpp"
#include "debuginfo/links.hpp"
#include "debuginfo/mini_debuginfo.hpp"
#include "debuginfo/stubs.hpp"
#include "debuginfo/symbol_search.hpp"
#include "elf/eh_frame.hpp"
#include "elf/go_table.hpp"

namespace wick::debuginfo {
namespace {

constexpr size_t max_kept_bytes = 4 << 20;
constexpr size_t max_kept_files = 64;
constexpr uint64_t max_checksummed_bytes = 1 << 30;
// libdw frees nothing until it is closed, so a request ends once it has grown this much.
constexpr size_t max_heap_growth = 16 << 20;
constexpr Duration max_reading_time = std::chrono::milliseconds(700);

std::optional<uint32_t> checksum(const elf::ElfFile& file) {
  if (file.size() > max_checksummed_bytes) return std::nullopt;
  std::array<uint8_t, 65536> block;
  uLong crc = 0;
  for (uint64_t offset = 0; offset < file.size(); offset += block.size()) {
    crc = crc32_z(crc, block.data(), read_at(file.fd(), offset, block));
  }
  return crc;
}

FileIdentity identity_of(const elf::ElfFile* file) {
  return file == nullptr ? FileIdentity() : identify(file->fd()).value_or(FileIdentity());
}

size_t heap_in_use() {
  const auto heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

}  // namespace

// The results of work on one file that would be costly to repeat.
struct Namer::Kept {
  std::optional<std::optional<uint32_t>> crc;
  std::optional<Fd> mini_debuginfo;
  std::optional<DwarfIndex> dwarf;
  FileIdentity dwarf_alt;

  size_t bytes() const {
    const auto mini = identify(mini_debuginfo ? mini_debuginfo->get() : -1);
    return (mini ? mini->size : 0) + (dwarf ? dwarf->bytes() : 0);
  }
};

class Namer::Lookup {
 public:
  Lookup(Namer& namer, const Question& question, const elf::ElfFile& file)
      : namer_(namer), file_(file), eh_frame_(file), go_(elf::GoTable::open(file)) {
    for (const int fd : question.companions) {
      if (auto companion = elf::ElfFile::open(fd)) companions_.push_back(std::move(*companion));
    }
    debug_file_ = find_debug_file();
    const elf::ElfFile* source = has_dwarf(file) ? &file : debug_file_;
    if (question.use_dwarf && source != nullptr && has_dwarf(*source)) dwarf_file_ = source;
    if (question.is_vdso) jump_targets_ = vdso_jump_targets(file);
  }

  // One for each of the first `addresses`, as Namer::answer describes.
  std::vector<Answer> answer(std::span<const std::optional<elf::Address>> addresses) {
    std::vector<Answer> answers;
    std::vector<elf::Address> native;
    for (const auto address : addresses) {
      if (address && has_read_enough(*address)) break;
      Answer& answer = answers.emplace_back(Answer{address.value_or(0), {}});
      if (address) answer.frames = go_frames(*address);
      if (!answer.frames.empty()) continue;
      answer.frames = address ? dwarf_frames(*address) : std::vector{SourceFrame{}};
      if (address) native.push_back(*address);
    }
    reader_.reset();
    std::ranges::sort(native);
    const NamesByAddress names = symbol_names(native);
    for (Answer& answer : answers) {
      std::string& name = answer.frames.front().name;
      // The symbol wins: it is the public name, and it is the same with or without DWARF.
      if (const auto found = names.find(answer.address); found != names.end()) name = found->second;
      if (!name.empty()) continue;
      answer.address = eh_frame_.function_start(answer.address).value_or(answer.address);
      if (jump_targets_.contains(answer.address)) name = jump_targets_[answer.address];
    }
    return answers;
  }

 private:
  Kept& kept(const elf::ElfFile& file) {
    auto& entry = namer_.kept_[identity_of(&file)];
    if (!entry) entry = std::make_unique<Kept>();
    return *entry;
  }

  const elf::ElfFile* find_debug_file() {
    const std::string id = file_.build_id();
    const auto link = debug_link(file_);
    for (const elf::ElfFile& candidate : companions_) {
      if (const std::string other = candidate.build_id(); !id.empty() && !other.empty()) {
        if (id == other) return &candidate;
      } else if (link) {
        auto& crc = kept(candidate).crc;
        if (!crc) crc = checksum(candidate);
        if (*crc == link->crc) return &candidate;
      }
    }
    return nullptr;
  }

  std::vector<SourceFrame> go_frames(elf::Address address) {
    std::vector<SourceFrame> frames;
    if (!go_) return frames;
    for (const elf::GoFrame& frame : go_->frames_at(address)) {
      if (frame.name.empty()) return {};
      frames.push_back({bounded_name(frame.name), bounded_name(frame.file), frame.line});
    }
    std::ranges::reverse(frames);
    return frames;
  }

  std::vector<SourceFrame> dwarf_frames(elf::Address address) {
    if (dwarf_file_ == nullptr) return {SourceFrame{}};
    if (!reader_) {
      const auto link = alt_link(*dwarf_file_);
      const auto found = std::ranges::find_if(companions_, [&](const auto& other) {
        return link && other.build_id() == link->build_id;
      });
      const elf::ElfFile* alt = found == companions_.end() ? nullptr : &*found;
      reader_.emplace(*dwarf_file_, alt);
      Kept& state = kept(*dwarf_file_);
      if (!state.dwarf || state.dwarf_alt != identity_of(alt)) state.dwarf.emplace(*reader_);
      state.dwarf_alt = identity_of(alt);
      index_ = &*state.dwarf;
      heap_limit_ = heap_in_use() + max_heap_growth;
    }
    const bool reads_unit = index_->must_read_unit(address);
    auto frames = index_->frames_at(*reader_, address);
    if (reads_unit) last_unit_read_ = steady_now();
    return frames;
  }

  // Link-time optimisation can make one unit that is too large to keep, so a unit that has been
  // read answers all that it can.
  bool has_read_enough(elf::Address next) {
    if (index_ == nullptr) return false;
    const SteadyTime now = steady_now();
    if (index_->must_read_unit(next)) return now > deadline_ || heap_in_use() > heap_limit_;
    return now > deadline_ && now > last_unit_read_ + max_reading_time / 2;
  }

  NamesByAddress symbol_names(std::span<const elf::Address> sorted) {
    if (sorted.empty()) return {};
    std::optional<elf::ElfFile> mini;
    auto full = SymbolTable::full(file_);
    if (debug_file_ != nullptr) {
      if (auto better = SymbolTable::full(*debug_file_)) full = better;
    }
    if (!full && file_.section(".gnu_debugdata") != nullptr) {
      auto& fd = kept(file_).mini_debuginfo;
      if (!fd) fd = extract_mini_debuginfo(file_);
      if (auto opened = elf::ElfFile::open(fd->get())) mini = std::move(*opened);
      if (mini) full = SymbolTable::full(*mini);
    }
    std::vector<SymbolTable> tables;
    for (const auto& table : {full, SymbolTable::dynamic(file_)}) {
      if (table) tables.push_back(*table);
    }
    NamesByAddress names = plt_names(file_, tables, sorted);
    const auto symbols = find_symbols(
        tables, sorted, [this](elf::Address address) { return eh_frame_.function_start(address); });
    std::string name;
    for (size_t index = 0; index < sorted.size(); ++index) {
      if (index == 0 || symbols[index] != symbols[index - 1]) name = display_name(symbols[index]);
      if (!name.empty()) names.emplace(sorted[index], name);
    }
    return names;
  }

  Namer& namer_;
  const elf::ElfFile& file_;
  elf::EhFrame eh_frame_;
  std::optional<elf::GoTable> go_;
  std::vector<elf::ElfFile> companions_;
  const elf::ElfFile* debug_file_ = nullptr;
  const elf::ElfFile* dwarf_file_ = nullptr;
  NamesByAddress jump_targets_;
  std::optional<DwarfReader> reader_;
  DwarfIndex* index_ = nullptr;
  size_t heap_limit_ = 0;
  SteadyTime last_unit_read_;
  SteadyTime deadline_ = steady_now() + max_reading_time;
};

Namer::Namer() = default;
Namer::~Namer() = default;

std::vector<Answer> Namer::answer(const Question& question) {
  const auto file = elf::ElfFile::open(question.fd);
  std::vector<std::optional<elf::Address>> addresses;
  addresses.reserve(question.offsets.size());
  for (const auto offset : question.offsets) {
    addresses.push_back(file ? file->address_of(offset) : std::nullopt);
  }
  auto answers = file ? Lookup(*this, question, *file).answer(addresses)
                      : std::vector<Answer>(addresses.size());
  for (size_t index = 0; index < answers.size(); ++index) {
    if (addresses[index]) continue;
    answers[index] = {static_cast<uint64_t>(question.offsets[index]), {SourceFrame{}}};
  }
  shrink();
  return answers;
}

// The largest goes first, so that one big file does not push out many small ones.
void Namer::shrink() {
  while (!kept_.empty()) {
    size_t total = 0;
    for (const auto& [identity, file] : kept_) total += file->bytes();
    if (total <= max_kept_bytes && kept_.size() <= max_kept_files) return;
    const auto size = [](const auto& entry) { return entry.second->bytes(); };
    if (total <= max_kept_bytes) {
      kept_.erase(std::ranges::min_element(kept_, {}, size));
      continue;
    }
    const auto largest = std::ranges::max_element(kept_, {}, size);
    auto& dwarf = largest->second->dwarf;
    if (!dwarf || !dwarf->drop_units()) kept_.erase(largest);
  }
}

}  // namespace wick::debuginfo
