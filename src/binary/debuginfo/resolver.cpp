#include "debuginfo/resolver.hpp"

#include <zlib.h>

#include <array>
#include <set>

#include "base/time.hpp"
#include "debuginfo/demangle.hpp"
#include "debuginfo/dwarf/frames.hpp"
#include "debuginfo/links.hpp"
#include "debuginfo/mini_debuginfo.hpp"
#include "debuginfo/stubs.hpp"
#include "debuginfo/symbol_index.hpp"
#include "elf/eh_frame.hpp"
#include "elf/go_table.hpp"
#include "formats/spelling/folded.hpp"

namespace wick::debuginfo {
namespace {

constexpr size_t max_kept_bytes = 4 << 20;
constexpr uint64_t small_file_bytes = 256 << 10;
constexpr size_t max_small_files = 64;
constexpr size_t max_abbreviation_bytes = 512 << 10;
constexpr size_t unit_index_bytes = 320;
constexpr uint64_t max_checksummed_bytes = 1 << 30;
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

// Its twins then include itself. It has none if all of them are shown alike, as constructors are.
FoundSymbol as_shown(const FoundSymbol& symbol) {
  FoundSymbol shown{display_name(symbol.name)};
  std::set<std::string> names = {shown.name};
  for (const std::string& twin : symbol.twins) names.insert(display_name(twin));
  if (names.size() > 1) shown.twins.assign(names.begin(), names.end());
  return shown;
}

}  // namespace

// The results of work on one file that would be costly to repeat. Each part is made on first use.
struct Resolver::Kept {
  Kept(const FileIdentity& known_as, elf::ElfFile opened)
      : identity(known_as),
        file(std::move(opened)),
        build_id(file.build_id()),
        link(debug_link(file)),
        alt(alt_link(file)),
        describes_source(has_dwarf(file)) {}

  FileIdentity identity;
  elf::ElfFile file;
  std::string build_id;
  std::optional<DebugLink> link;
  std::optional<AltLink> alt;
  bool describes_source;
  elf::EhFrame eh_frame{file};
  std::optional<std::optional<elf::GoTable>> go;
  std::optional<std::optional<uint32_t>> crc;
  std::optional<Fd> mini_debuginfo;
  std::optional<dwarf::Index> dwarf;
  std::optional<SymbolIndex> symbols;
  FileIdentity symbols_debug_file;
  size_t bytes = 0;  // its part of kept_bytes_
};

class Resolver::Lookup {
 public:
  Lookup(Resolver& resolver, const Question& question, Kept& binary)
      : resolver_(resolver), question_(question), binary_(binary) {
    if (!binary.go) binary.go = elf::GoTable::open(binary.file);
    for (const int fd : question.companions) {
      if (Kept* companion = resolver.keep(fd)) companions_.push_back(companion);
    }
    debug_file_ = find_debug_file();
    Kept* source = binary.describes_source ? &binary : debug_file_;
    if (question.use_dwarf && source != nullptr && source->describes_source) source_ = source;
    if (question.is_vdso) jump_targets_ = vdso_jump_targets(binary.file);
  }

  // One for each of the first `offsets`, as Resolver::answer describes.
  std::vector<Answer> answer() {
    const std::vector<elf::FileOffset>& offsets = question_.offsets;
    std::vector<Answer> answers;
    std::vector<elf::Address> native;
    for (const auto offset : offsets) {
      const auto address = binary_.file.address_of(offset);
      answers.push_back({address.value_or(static_cast<uint64_t>(offset)),
                         address ? go_frames(*address) : std::vector{SourceFrame{}}});
      if (answers.back().frames.empty()) native.push_back(*address);
    }
    std::ranges::sort(native);
    const SymbolsByAddress symbols = find_symbols(native);
    const SteadyTime deadline = steady_now() + max_reading_time;
    for (size_t index = 0; index < answers.size(); ++index) {
      Answer& answer = answers[index];
      if (!answer.frames.empty()) continue;
      if (const FoundSymbol& symbol = symbols.at(answer.address); symbol.twins.empty()) {
        name_native(answer, offsets[index], symbol);
      } else {
        answer.frames = {{name_folded(symbol, index)}};
      }
      if (!finder_) continue;
      if (finder_->missing_split() != question_.sought_split)
        answer.missing_split = bounded_name(finder_->missing_split());
      if (!answer.missing_split.empty() || steady_now() > deadline) answers.resize(index + 1);
    }
    if (finder_) resolver_.charge(*source_, (indexed_units() - units_before_) * unit_index_bytes);
    return answers;
  }

 private:
  using SymbolsByAddress = std::map<elf::Address, FoundSymbol>;

  // It has no lines, since they may be those of another of the functions.
  std::string name_folded(const FoundSymbol& symbol, size_t index) {
    const auto call = index < question_.calls.size() && source_ != nullptr
                          ? binary_.file.address_of(question_.calls[index])
                          : std::nullopt;
    const std::string callee = call ? finder().callee_at(*call) : "";
    // It may be another, which has gone on to this code with a jump.
    return std::ranges::count(symbol.twins, callee) != 0
               ? callee
               : formats::spelling::folded_name(symbol.twins);
  }

  void name_native(Answer& answer, elf::FileOffset offset, const FoundSymbol& found) {
    const elf::Address address = answer.address;
    auto [symbol, begin, end, twins] = found;
    answer.frames = source_ != nullptr ? finder().frames_at(address, symbol.empty())
                                       : std::vector{SourceFrame{}};
    std::string& name = answer.frames.front().name;
    // The symbol wins: it is the public name, and it is the same with or without DWARF.
    if (!symbol.empty()) name = std::move(symbol);
    if (name.empty()) {
      if (address < unnamed_.first || address >= unnamed_.second) {
        unnamed_ = binary_.eh_frame.function_around(address).value_or(std::pair(address, address));
      }
      answer.address = unnamed_.first;
      begin = std::max(begin, unnamed_.first);
      end = std::min(end, unnamed_.second);
      if (jump_targets_.contains(answer.address)) name = jump_targets_[answer.address];
    }
    if (answer.frames.back().line == 0 && begin <= address && address < end) {
      answer.reach = reach(offset, address, begin, end - 1);
    }
  }

  // The symbols are the same from `first` to `last`, but other sources may not be.
  Reach reach(elf::FileOffset offset, elf::Address address, elf::Address first, elf::Address last) {
    const elf::ElfFile& file = binary_.file;
    if (last - first > UINT32_MAX || *binary_.go || holds_stubs(file, first, last + 1)) return {};
    for (const elf::Address each : {address, first, last}) {
      const elf::FileOffset moved{static_cast<uint64_t>(offset) + (each - address)};
      if (file.address_of(moved) != each || (file_ && file_->describes(each))) return {};
    }
    return {static_cast<uint32_t>(address - first), static_cast<uint32_t>(last - address)};
  }

  Kept* find_debug_file() {
    for (Kept* candidate : companions_) {
      if (is_split(candidate->file)) continue;
      if (!binary_.build_id.empty() && !candidate->build_id.empty()) {
        if (binary_.build_id == candidate->build_id) return candidate;
      } else if (binary_.link) {
        if (!candidate->crc) candidate->crc = checksum(candidate->file);
        if (*candidate->crc == binary_.link->crc) return candidate;
      }
    }
    return nullptr;
  }

  std::vector<SourceFrame> go_frames(elf::Address address) {
    std::vector<SourceFrame> frames;
    if (!*binary_.go) return frames;
    for (const elf::GoFrame& frame : (*binary_.go)->frames_at(address)) {
      if (frame.name.empty()) return {};
      frames.push_back(
          {bounded_name(frame.name), bounded_name(frame.file), frame.line, frame.start_line});
    }
    // The table also lists C functions that Go's linker placed, with no lines.
    if (std::ranges::any_of(frames, &SourceFrame::line)) {
      for (SourceFrame& frame : frames) frame.kind = FrameKind::Go;
    }
    std::ranges::reverse(frames);
    return frames;
  }

  dwarf::Index& dwarf_index(Kept& kept) {
    if (!kept.dwarf) kept.dwarf = {dwarf::Sections(kept.file, resolver_.scratch_)};
    return *kept.dwarf;
  }

  size_t indexed_units() const {
    size_t count = 0;
    for (const Kept* each : {source_, alt_, split_})
      count += each != nullptr ? each->dwarf->units.size() : 0;
    return count;
  }

  dwarf::FrameFinder& finder() {
    if (!finder_) {
      Scratch& scratch = resolver_.scratch_;
      for (Kept* other : companions_) {
        if (source_->alt && other->build_id == source_->alt->build_id) alt_ = other;
        if (is_split(other->file)) split_ = other;
      }
      if (split_ != nullptr)
        split_file_.emplace(split_->file.fd(), dwarf_index(*split_), scratch, nullptr);
      if (alt_ != nullptr) alt_file_.emplace(alt_->file.fd(), dwarf_index(*alt_), scratch, nullptr);
      file_.emplace(source_->file.fd(), dwarf_index(*source_), scratch,
                    alt_file_ ? &*alt_file_ : nullptr);
      finder_.emplace(*file_, split_file_ ? &*split_file_ : nullptr);
      units_before_ = indexed_units();
    }
    return *finder_;
  }

  std::optional<SymbolTable> full_table() {
    if (debug_file_ != nullptr) {
      if (auto table = SymbolTable::full(debug_file_->file)) return table;
    }
    if (auto table = SymbolTable::full(binary_.file)) return table;
    if (binary_.file.section(".gnu_debugdata") == nullptr) return std::nullopt;
    auto& fd = binary_.mini_debuginfo;
    if (!fd) {
      fd = extract_mini_debuginfo(binary_.file);
      resolver_.charge(binary_, identify(fd->get()).value_or(FileIdentity()).size);
    }
    if (auto opened = elf::ElfFile::open(fd->get())) mini_ = std::move(*opened);
    return mini_ ? SymbolTable::full(*mini_) : std::nullopt;
  }

  // Their names are as shown.
  SymbolsByAddress find_symbols(std::span<const elf::Address> sorted) {
    if (sorted.empty()) return {};
    std::vector<SymbolTable> tables;
    for (const auto& table : {full_table(), SymbolTable::dynamic(binary_.file)}) {
      if (table) tables.push_back(*table);
    }
    const FileIdentity debug_file = debug_file_ != nullptr ? debug_file_->identity : FileIdentity();
    if (std::exchange(binary_.symbols_debug_file, debug_file) != debug_file || !binary_.symbols) {
      binary_.symbols.emplace(tables, resolver_.scratch_);
    }
    const auto find = [&](std::span<const elf::Address> addresses) {
      return binary_.symbols->find(tables, addresses, [this](elf::Address address) {
        return binary_.eh_frame.function_start(address);
      });
    };
    const auto name_at = [&](elf::Address address) { return find({&address, 1}).front().name; };
    SymbolsByAddress shown;
    for (auto& [address, name] : plt_names(binary_.file, name_at, sorted)) {
      shown[address] = {std::move(name)};
    }
    const auto symbols = find(sorted);
    FoundSymbol last;
    for (size_t index = 0; index < sorted.size(); ++index) {
      const FoundSymbol& symbol = symbols[index];
      if (index == 0 || symbol.name != symbols[index - 1].name) last = as_shown(symbol);
      shown.try_emplace(sorted[index],
                        FoundSymbol{last.name, symbol.begin, symbol.end, last.twins});
    }
    return shown;
  }

  Resolver& resolver_;
  const Question& question_;
  Kept& binary_;
  std::vector<Kept*> companions_;
  Kept* debug_file_ = nullptr;
  Kept* source_ = nullptr;  // of DWARF
  Kept* alt_ = nullptr;
  Kept* split_ = nullptr;
  NamesByAddress jump_targets_;
  std::pair<elf::Address, elf::Address> unnamed_;  // the last function that had no name
  std::optional<elf::ElfFile> mini_;
  std::optional<dwarf::File> alt_file_;
  std::optional<dwarf::File> split_file_;
  std::optional<dwarf::File> file_;
  std::optional<dwarf::FrameFinder> finder_;
  size_t units_before_ = 0;
};

Resolver::Resolver(Fd scratch_file) : scratch_(std::move(scratch_file)) {}
Resolver::~Resolver() = default;

Resolver::Kept* Resolver::keep(int fd) {
  const auto identity = identify(fd);
  if (!identity) return nullptr;
  if (const auto known = kept_.find(*identity); known != kept_.end()) {
    known->second->file.use(fd);
    return known->second.get();
  }
  auto file = elf::ElfFile::open(fd);
  if (!file) return nullptr;
  Kept& kept = *(kept_[*identity] = std::make_unique<Kept>(*identity, std::move(*file)));
  charge(kept, sizeof kept + kept.file.sections().size_bytes() + kept.file.segments().size_bytes());
  if (identity->size < small_file_bytes) small_files_.push_back(*identity);
  return &kept;
}

void Resolver::charge(Kept& kept, size_t bytes) {
  kept.bytes += bytes;
  kept_bytes_ += bytes;
}

// A build or a test run brings thousands, which would crowd out the indexes that took long to make.
void Resolver::trim_small_files() {
  for (; small_files_.size() > max_small_files; small_files_.pop_front()) {
    kept_bytes_ -= kept_.extract(small_files_.front()).mapped()->bytes;
  }
}

std::vector<Answer> Resolver::try_to_answer(const Question& question) {
  if (Kept* binary = keep(question.fd)) return Lookup(*this, question, *binary).answer();
  std::vector<Answer> answers;
  answers.reserve(question.offsets.size());
  for (const auto offset : question.offsets) {
    answers.push_back({static_cast<uint64_t>(offset), {SourceFrame{}}});
  }
  return answers;
}

Result<std::vector<Answer>> Resolver::answer(const Question& question) {
  auto answers = try_to_answer(question);
  if (scratch_.failed()) {
    forget();
    answers = try_to_answer(question);
  }
  const bool failed = scratch_.failed();
  trim_small_files();
  if (failed || kept_bytes_ > max_kept_bytes) forget();
  trim_abbreviations();
  if (failed) return fail(ErrorKind::Invalid, "its indexes are too large");
  return answers;
}

// Apart from the other limit, since these are cheap to read again and the indexes are not.
void Resolver::trim_abbreviations() {
  size_t bytes = 0;
  for (const auto& [identity, kept] : kept_) {
    if (!kept->dwarf) continue;
    bytes += kept->dwarf->abbreviation_bytes();
    if (bytes > max_abbreviation_bytes) kept->dwarf->abbreviations.clear();
  }
}

// Whatever is still sampled is indexed again, so the cost follows what runs now.
void Resolver::forget() {
  kept_.clear();
  small_files_.clear();
  kept_bytes_ = 0;
  scratch_.restart();
}

}  // namespace wick::debuginfo
