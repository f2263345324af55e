#include "golang/binary.hpp"

#include <algorithm>

namespace wick::sandbox {

using golang::HeapLayout, golang::Layout, golang::CallSite;

template <>
inline constexpr auto fields<HeapLayout> = std::tuple(
    &HeapLayout::buckets, &HeapLayout::rate, &HeapLayout::counts_bytes, &HeapLayout::has_reader);
template <>
inline constexpr auto fields<Layout> =
    std::tuple(&Layout::release, &Layout::has_link_register, &Layout::build_info,
               &Layout::goroutines, &Layout::heap);
template <>
inline constexpr auto fields<golang::Binary::Facts> =
    std::tuple(&golang::Binary::Facts::layout, &golang::Binary::Facts::entry,
               &golang::Binary::Facts::segments);
template <>
inline constexpr auto fields<CallSite> = std::tuple(
    &CallSite::inlined_calls, &CallSite::frame_bytes, &CallSite::is_go, &CallSite::is_entry,
    &CallSite::precedes_entry, &CallSite::is_root, &CallSite::switches_stack,
    &CallSite::is_injected, &CallSite::in_runtime, &CallSite::starts_program);
template <>
inline constexpr auto fields<elf::GoFrame> =
    std::tuple(&elf::GoFrame::name, &elf::GoFrame::file, &elf::GoFrame::line);

}  // namespace wick::sandbox

namespace wick::golang {
namespace {

constexpr size_t max_binary_segments = 256;
constexpr size_t max_inlined_calls = WICK_MAX_FRAMES;
constexpr size_t max_creator_bytes = 1024;

struct ParsedBinary {
  explicit ParsedBinary(elf::ElfFile opened) : file(std::move(opened)) {}

  elf::ElfFile file;
  std::optional<elf::GoTable> table = elf::GoTable::open(file);
};

// In the parser, which keeps the last few. Null for a file with no table.
ParsedBinary* parsed(int fd, uint32_t file_id) {
  static Lru<uint32_t, std::unique_ptr<ParsedBinary>> known(16);
  auto* binary = known.find(file_id);
  if (binary == nullptr) {
    auto file = elf::ElfFile::open(fd);
    if (!file) return nullptr;
    binary = &known.insert(file_id, std::make_unique<ParsedBinary>(std::move(*file)));
  }
  (*binary)->file.use(fd);
  return (*binary)->table ? binary->get() : nullptr;
}

Binary::Facts facts_job(sandbox::Files files, uint32_t file_id) {
  const ParsedBinary* binary = parsed(files[0], file_id);
  if (binary == nullptr)
    return {fail(ErrorKind::Invalid, "its executable has no table of Go functions")};
  const auto segments = binary->file.segments();
  return {find_layout(binary->file, *binary->table),
          binary->file.entry(),
          {segments.begin(), segments.end()}};
}

std::optional<CallSite> site_job(sandbox::Files files, uint32_t file_id, elf::Address address) {
  ParsedBinary* binary = parsed(files[0], file_id);
  return binary != nullptr ? read_site(binary->file, *binary->table, address) : std::nullopt;
}

elf::GoFrame creator_job(sandbox::Files files, uint32_t file_id, elf::Address address) {
  ParsedBinary* binary = parsed(files[0], file_id);
  const auto frames =
      binary != nullptr ? binary->table->frames_at(address) : std::vector<elf::GoFrame>();
  return frames.empty() ? elf::GoFrame() : frames.front();
}

}  // namespace

template <auto job, typename... Arguments>
auto Binary::ask(const Arguments&... arguments) {
  const auto file = files_.file(file_id_, user_);
  return reader_.run(sandbox::in_parser<job>({file ? file->fd.get() : -1}, file_id_, arguments...));
}

const Result<Layout>& Binary::layout() {
  if (is_settled_) return facts_.layout;
  auto facts = ask<facts_job>();
  if (facts && (facts->segments.size() > max_binary_segments ||
                (facts->layout && !facts->layout->is_sound()))) {
    facts = fail(ErrorKind::Invalid, "its parser is confused");
  }
  is_settled_ = facts || facts.error().kind == ErrorKind::Invalid;
  facts_ = facts ? std::move(*facts)
                 : Facts{fail(ErrorKind::Failed, "its executable cannot be read: {}",
                              facts.error().message)};
  return facts_.layout;
}

CallSites Binary::sites() {
  const auto look_up = [this](elf::Address address) -> std::optional<CallSite> {
    if (!elf::offset_of(facts_.segments, address)) return CallSite();
    auto site = ask<site_job>(address).value_or(std::nullopt);
    return site && site->inlined_calls.size() <= max_inlined_calls ? site : std::nullopt;
  };
  return {look_up, sites_};
}

void Binary::to_words(const GoStack& stack, runtime::NamePool& names,
                      std::vector<uint64_t>& words) {
  words.clear();
  if (!stack.mark.empty()) words.push_back(names.intern(marker(stack.mark)));
  for (const elf::Address address : stack.frames) {
    const auto offset = address != 0 ? elf::offset_of(facts_.segments, address) : std::nullopt;
    words.push_back(offset ? wick_file_frame(file_id_, static_cast<uint64_t>(*offset))
                           : wick_frame(WICK_FRAME_ANONYMOUS, 0));
  }
  if (stack.creator == 0) return;
  const elf::GoFrame& creator = creator_frame(stack.creator);
  if (creator.name.empty()) return;
  words.push_back(names.intern({.name = creator.name,
                                .file = creator.file,
                                .line = creator.line,
                                .kind = FrameKind::Marker}));
}

const elf::GoFrame& Binary::creator_frame(elf::Address address) {
  if (const elf::GoFrame* known = creators_.find(address)) return *known;
  static const elf::GoFrame unknown;
  auto frame = ask<creator_job>(address);
  if (!frame) return unknown;
  const auto bounded = [](const std::string& text) {
    return std::string(cut_utf8(repair_utf8(text), max_creator_bytes));
  };
  if (!frame->name.empty()) frame->name = fmt::format("[created by {}]", bounded(frame->name));
  frame->file = bounded(frame->file);
  return creators_.insert(address, std::move(*frame));
}

}  // namespace wick::golang
