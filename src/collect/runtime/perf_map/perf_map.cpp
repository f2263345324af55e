#include "runtime/perf_map/perf_map.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/text.hpp"
#include "runtime/perf_map/entry_names.hpp"
#include "wick/walk_state.h"

namespace wick::runtime::perf_map {
namespace {

using namespace std::chrono_literals;

constexpr size_t max_status_bytes = 1 << 20;
constexpr uint64_t max_backlog_bytes = 16 << 20;
constexpr uint64_t max_read_bytes = 256 << 10;
constexpr size_t max_line_bytes = 4096;
constexpr size_t remembered_bytes = 256;
constexpr size_t max_process_entries = 1 << 17;
constexpr size_t max_entries = 1 << 18;
constexpr size_t assured_entries = 256;

constexpr Duration refresh_interval = 5ms;
constexpr Duration longest_search_interval = 1s;
// A slow file system gets one part in this many of the collector's time.
constexpr Duration slow_refresh = 250ms;
constexpr int slow_refresh_share = 20;
constexpr Duration time_per_byte = 1us;
// So that one process that writes without end does not cost the others their names.
constexpr uint64_t unbudgeted_bytes = 2 * max_line_bytes;
// File times come from a coarser clock than start times.
constexpr Duration clock_slack = 50ms;

struct Line {
  uint64_t start = 0;
  uint64_t size = 0;
  std::string_view name;
};

std::optional<uint64_t> take_hex(std::string_view& text) {
  std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = trim(text.substr(word.size()));
  if (word.starts_with("0x")) word.remove_prefix(2);
  return parse_integer<uint64_t>(word, 16);
}

std::optional<Line> parse_line(std::string_view text) {
  text = trim(text);
  const auto start = take_hex(text);
  const auto size = take_hex(text);
  if (!start || !size || *start + *size <= *start || text.empty()) return std::nullopt;
  return Line{*start, *size, text};
}

uint64_t digest_of(std::string_view line) {
  return std::hash<std::string_view>()(line);
}

std::vector<uint32_t> status_numbers(std::string_view status, std::string_view key) {
  std::vector<uint32_t> numbers;
  for (const std::string_view line : split(status, '\n')) {
    if (!line.starts_with(key)) continue;
    for (const std::string_view field : split(line, '\t')) {
      if (const auto number = parse_integer<uint32_t>(field)) numbers.push_back(*number);
    }
  }
  return numbers;
}

}  // namespace

PerfMap::PerfMap(uint32_t pid, SteadyTime started, Budget& budget, sandbox::Reader& reader)
    : budget_(budget), reader_(reader), started_(wall_now() - (steady_now() - started)) {
  const auto status = read_file(fmt::format("/proc/{}/status", pid), max_status_bytes);
  auto root = sandbox::handle_through_proc(pid, "root");
  if (!status || !root) return;
  root_ = std::move(*root);
  const std::vector<uint32_t> pids = status_numbers(*status, "NSpid:");
  path_ = fmt::format("/tmp/perf-{}.map", pids.empty() ? pid : pids.back());
  owners_ = status_numbers(*status, "Uid:");
  owners_.push_back(0);
}

void PerfMap::name(std::span<uint64_t> frames, NamePool& names) {
  if (const SteadyTime began = steady_now(); root_ && began >= next_refresh_) {
    refresh();
    const Duration took = steady_now() - began;
    next_refresh_ =
        began + took + (took < slow_refresh ? refresh_interval : took * slow_refresh_share);
  }
  // The lines still to be read may overrule any that have been.
  if (!is_current_) return;
  for (uint64_t& frame : frames) {
    if (frame >> WICK_FRAME_KIND_SHIFT != WICK_FRAME_ANONYMOUS) continue;
    CodeIndex::Entry* entry = index_.find(frame & WICK_FRAME_PAYLOAD_MASK);
    if (entry != nullptr) frame = word_of(*entry, names).value_or(frame);
  }
}

// A file that has been deleted may still be written to, so it stays until another is found.
void PerfMap::look_for_file() {
  auto cached = sandbox::locate_in_cache(root_.get(), path_);
  // Most processes never write a map, and each search by a helper has to wake it.
  const SteadyTime now = steady_now();
  const auto known = file_ ? sandbox::cached_status(file_.get()) : sandbox::CachedStatus();
  const bool was_replaced = file_ && known && known->links == 0;
  if (!cached && now < next_search_ && !was_replaced) return;
  if (!cached) next_search_ = now + std::min((now - found_at_) / 64, longest_search_interval);
  auto found = cached ? std::move(*cached) : reader_.locate(root_.get(), path_);
  if (!found) return;
  const auto status = sandbox::cached_status(found->get());
  if (status && is_theirs(*status)) file_ = std::move(*found);
}

void PerfMap::refresh() {
  look_for_file();
  if (!file_) return;
  const auto status = sandbox::cached_status(file_.get());
  if (!status || (status->identity == identity_ && is_current_)) return;

  if (!was_appended_to(status->identity)) restart_at(0);
  identity_ = status->identity;
  if (identity_.size - position_ > max_backlog_bytes) {
    restart_at(identity_.size - max_backlog_bytes / 2);
  }
  while (read_more()) {
  }
}

// Another user can put a file in /tmp, and an earlier process with this pid can have left one.
bool PerfMap::is_theirs(const sandbox::CachedStatus& file) const {
  const Duration stamp(std::clamp<int64_t>(file.identity.modified_ns, 0, 1LL << 62));
  const bool has_whole_seconds = stamp % 1s == 0s;
  const WallTime modified(stamp + (has_whole_seconds ? 1s : 0s));
  return S_ISREG(file.mode) && modified + clock_slack >= started_ &&
         std::ranges::find(owners_, file.owner) != owners_.end();
}

bool PerfMap::was_appended_to(const FileIdentity& now) const {
  if (now == identity_) return true;
  return now.device == identity_.device && now.inode == identity_.inode &&
         now.size > identity_.size &&
         read_text(position_ - last_bytes_.size(), last_bytes_.size()) == last_bytes_;
}

void PerfMap::restart_at(uint64_t position) {
  budget_.entries -= index_.size();
  index_.clear();
  position_ = position;
  last_bytes_.clear();
  is_mid_line_ = position != 0;
}

// True if there is more to read, and there may be budget for it.
bool PerfMap::read_more() {
  const SteadyTime now = steady_now();
  const auto affordable = static_cast<uint64_t>(budget_.reading.available(now) / time_per_byte);
  const uint64_t waiting = identity_.size - position_;
  const uint64_t size = std::min({waiting, max_read_bytes, affordable + unbudgeted_bytes});
  budget_.reading.charge(now, static_cast<int64_t>(std::min(size, affordable)) * time_per_byte);

  const std::string text = read_text(position_, size);
  is_current_ = text.size() == waiting;
  // A last line with no end may be half written, so it waits.
  size_t taken = text.rfind('\n') + 1;
  add_lines(std::string_view(text).substr(0, taken));
  if (text.size() - taken > max_line_bytes) {
    taken = text.size();
    is_mid_line_ = true;
  }
  position_ += taken;
  const size_t kept = std::min(taken, remembered_bytes);
  if (kept > 0) last_bytes_ = text.substr(taken - kept, kept);
  return !is_current_ && text.size() == max_read_bytes;
}

void PerfMap::add_lines(std::string_view text) {
  const size_t others = budget_.entries - index_.size();
  const size_t room =
      std::clamp(max_entries - std::min(others, max_entries), assured_entries, max_process_entries);
  for (size_t at = 0; at < text.size();) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    const bool is_whole = !std::exchange(is_mid_line_, false) && line.size() < max_line_bytes;
    if (const auto code = is_whole ? parse_line(line) : std::nullopt) {
      if (index_.size() >= room) index_.drop_older_half();
      index_.add(code->start, {code->start + code->size, position_ + at, digest_of(line)});
    }
    at += line.size() + 1;
  }
  budget_.entries = others + index_.size();
}

std::string PerfMap::read_text(uint64_t position, size_t size) const {
  return size == 0 ? "" : reader_.read(file_.get(), position, size).value_or("");
}

std::optional<uint64_t> PerfMap::word_of(CodeIndex::Entry& entry, NamePool& names) const {
  if (entry.word != 0 && names.find(entry.word)) return entry.word;
  std::string line = read_text(entry.position, max_line_bytes);
  line.resize(std::min(line.find('\n'), line.size()));
  const auto code = digest_of(line) == entry.digest ? parse_line(line) : std::nullopt;
  if (!code) return std::nullopt;
  return entry.word = names.intern(name_entry(repair_utf8(code->name)).text());
}

}  // namespace wick::runtime::perf_map
