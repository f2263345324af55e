#include "symbolize/native.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "debuginfo/demangle.hpp"
#include "elf/contents_id.hpp"
#include "symbolize/protocol.hpp"

namespace wick::symbolize {
namespace {

constexpr unsigned max_idle_windows = 20;
// A slow disk or a busy host can cause a timeout, so one proves nothing about the file.
constexpr unsigned max_timeouts = 3;
constexpr uint64_t max_worker_bytes = 256 << 20;
constexpr Duration worker_patience = std::chrono::seconds(2);
constexpr Duration debug_search_interval = std::chrono::seconds(20);
constexpr Duration between_ageings = std::chrono::minutes(5);

bool is_vdso(const Binary& binary) {
  return binary.path == "[vdso]";
}

std::string read_contents_id(sandbox::Files files) {
  const auto file = elf::ElfFile::open(files[0]);
  return file ? contents_id(*file) : "";
}

std::string_view live_path(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path;
}

void name_by_address(const Binary& binary, debuginfo::Answer& answer) {
  SourceFrame& frame = answer.frames.front();
  if (!frame.name.empty()) return;
  frame.name = debuginfo::bounded_name(
      fmt::format("{}+{:#x}", base_name(live_path(binary.path)), answer.address));
  frame.is_unnamed = true;
}

}  // namespace

NativeSymbolizer::NativeSymbolizer(std::shared_ptr<sandbox::Sandbox> sandbox,
                                   Duration window_budget)
    : window_budget_(window_budget),
      reader_(std::move(sandbox),
              {{.name = "wick-names",
                .data_bytes = max_worker_bytes,
                .idle_lifetime = {},
                .has_own_allowance = true},
               debuginfo::open_scratch_file},
              worker_patience) {}

Result<std::unique_ptr<NativeSymbolizer>> NativeSymbolizer::create(
    std::shared_ptr<sandbox::Sandbox> sandbox, Duration window_budget) {
  TRY(sandbox->prepare());
  return std::unique_ptr<NativeSymbolizer>(new NativeSymbolizer(std::move(sandbox), window_budget));
}

// New contents would give names to code that was never sampled.
bool NativeSymbolizer::was_rewritten(const Binary& binary) {
  const auto now = sandbox::cached_status(binary.fd);
  if (!now) return true;
  if (is_vdso(binary)) return false;
  if (!now->identity.has_size_and_time_of(binary.identity)) return true;
  if (now->identity.changed_ns == binary.identity.changed_ns || binary.contents_id.empty())
    return false;
  // It may only have been renamed, unlinked or given a new mode.
  return reader_.run(sandbox::in_parser<read_contents_id>({binary.fd})) != binary.contents_id;
}

NativeSymbolizer::FileState& NativeSymbolizer::state_of(const Binary& binary) {
  // With room for the serials that new debug files take.
  if (next_serial_ >= AnswerCache::max_files - max_files) {
    cache_.clear();
    callees_.clear();
    files_.clear();
    next_serial_ = 0;
  }
  const int64_t born_ns =
      sandbox::cached_status(binary.fd).value_or(sandbox::CachedStatus()).born_ns;
  FileState* known = files_.find(binary.identity);
  if (known != nullptr && known->born_ns == born_ns && known->contents_id == binary.contents_id)
    return *known;
  // Another file has taken the inode, size and times of one that the worker has indexed.
  if (known != nullptr) reader_.rest();
  return files_.insert(
      binary.identity,
      {.serial = next_serial_++, .born_ns = born_ns, .contents_id = binary.contents_id});
}

NativeSymbolizer::FileState& NativeSymbolizer::state_after_downloads(const Binary& binary) {
  // A debug file, and then the dwz file that it names.
  for (int round = 0; round < 2; ++round) {
    const bool is_new = files_.find(binary.identity) == nullptr;
    FileState& state = state_of(binary);
    if (is_new) companions_of(binary, state);
    if (state.awaited.empty() || !fetcher_->wait_for(state.awaited)) break;
    files_.erase(binary.identity);
  }
  return state_of(binary);
}

void NativeSymbolizer::symbolize(const Binary& binary, std::span<const elf::FileOffset> offsets,
                                 const Visitor& visit) {
  FileState& state = fetcher_ ? state_after_downloads(binary) : state_of(binary);
  if (window_began_ >= state.next_search && spent_ < window_budget_) {
    const SteadyTime began = steady_now();
    companions_of(binary, state);
    spent_ += steady_now() - began;
  }
  std::vector<FrameText> frames;
  // What is the same for the whole file, or follows from a frame's position, is not cached.
  const auto complete_and_visit = [&](size_t index) {
    for (FrameText& frame : frames) {
      frame.binary = live_path(binary.path);
      frame.build_id = state.build_id;
      frame.is_inlined = &frame != frames.data();
    }
    visit(index, frames);
  };
  std::vector<size_t> waiting;
  std::vector<elf::FileOffset> missing;
  for (size_t index = 0; index < offsets.size(); ++index) {
    if (const auto cached = cache_.find({state.serial, offsets[index]}); !cached.empty()) {
      frames.assign(cached.begin(), cached.end());
      complete_and_visit(index);
    } else {
      waiting.push_back(index);
      missing.push_back(offsets[index]);
    }
  }
  if (missing.empty()) return;
  std::ranges::sort(missing);
  missing.erase(std::ranges::unique(missing).begin(), missing.end());
  counters_.asked += missing.size();

  auto answers = ask_worker(binary, state, missing);
  if (answers.size() < missing.size()) {
    const auto headers = debug_files_.headers_of(binary.fd);
    for (const auto offset : std::span(missing).subspan(answers.size())) {
      const auto address = headers ? elf::address_of(headers->loads, offset) : std::nullopt;
      answers.push_back({address.value_or(static_cast<uint64_t>(offset)), {SourceFrame{}}});
      name_by_address(binary, answers.back());
    }
  }
  for (const size_t index : waiting) {
    const auto& answer =
        answers[std::ranges::lower_bound(missing, offsets[index]) - missing.begin()];
    frames.clear();
    for (const SourceFrame& frame : answer.frames) frames.push_back(frame.text());
    complete_and_visit(index);
  }
}

std::vector<std::string> NativeSymbolizer::name_callees(const Binary& binary,
                                                        std::span<const Call> calls) {
  FileState& state = state_of(binary);
  const auto key_of = [&](const Call& call) {
    return std::array<uint64_t, 3>{state.serial, static_cast<uint64_t>(call.first),
                                   static_cast<uint64_t>(call.second)};
  };
  std::vector<std::string> names(calls.size());
  std::vector<size_t> waiting;
  std::vector<elf::FileOffset> sites;
  std::vector<elf::FileOffset> callees;
  for (size_t index = 0; index < calls.size(); ++index) {
    if (const std::string* known = callees_.find(key_of(calls[index]))) {
      names[index] = *known;
    } else if (source_lines_ && waiting.size() < max_offsets_per_question) {
      waiting.push_back(index);
      sites.push_back(calls[index].first);
      callees.push_back(calls[index].second);
    }
  }
  if (waiting.empty()) return names;
  const auto answers = ask_worker(binary, state, callees, sites);
  for (size_t index = 0; index < answers.size(); ++index) {
    names[waiting[index]] =
        callees_.insert(key_of(calls[waiting[index]]), answers[index].frames.front().name);
  }
  return names;
}

std::vector<Fd> NativeSymbolizer::companions_of(const Binary& binary, FileState& state) {
  if (state.companions == 0 && window_began_ < state.next_search) return {};
  const auto fetch = [&](const std::string& build_id) {
    if (!fetcher_ || is_vdso(binary)) return Fd();
    Fd fetched = fetcher_->find(build_id);
    if (!fetched) state.awaited = build_id;
    return fetched;
  };
  state.next_search = window_began_ + debug_search_interval;
  std::vector<Fd> found;
  if (const auto headers = debug_files_.headers_of(binary.fd)) {
    if (state.build_id.empty() && !was_rewritten(binary)) state.build_id = headers->build_id;
    found =
        debug_files_.find(binary.fd, binary.path, {binary.root_fd, binary.debug_folder_fd}, fetch);
  }
  uint64_t digest = 0;
  for (const Fd& handle : found) {
    const auto status = sandbox::cached_status(handle.get());
    if (status) digest = 31 * digest + BytesHash()(status->identity);
  }
  // Names outlast the removal of the files that gave them.
  if (std::exchange(state.companions, digest) != digest && digest != 0) {
    state.serial = next_serial_++;
    state.depth = Depth::Dwarf;
  }
  return found;
}

std::vector<debuginfo::Answer> NativeSymbolizer::ask_worker(
    const Binary& binary, FileState& state, std::span<const elf::FileOffset> missing,
    std::span<const elf::FileOffset> calls) {
  // The window's time, as if its earlier calls had run back to back with this one.
  const SteadyTime origin = steady_now() - spent_;
  counters_.degraded += missing.size();
  if (state.depth == Depth::Nothing || spent_ >= window_budget_ || was_rewritten(binary)) return {};
  idle_windows_ = 0;
  debuginfo::Question question{.fd = binary.fd, .is_vdso = is_vdso(binary)};
  const auto companions = companions_of(binary, state);
  Fd split;

  std::vector<debuginfo::Answer> answers;
  Depth depth = state.depth;
  while (!missing.empty() && depth != Depth::Nothing && steady_now() < origin + window_budget_) {
    // Late in a window each file gets a short turn, so that slow ones leave time for the rest.
    const SteadyTime now = steady_now();
    const bool hurried = now - origin >= window_budget_ / 2;
    if (hurried || !source_lines_) depth = Depth::Symbols;
    const SteadyTime deadline =
        hurried ? std::min(now + window_budget_ / 50, origin + window_budget_)
                : std::min(now + window_budget_ / 2, origin + window_budget_ * 3 / 4);
    const auto batch = missing.first(std::min(missing.size(), max_offsets_per_question));
    question.offsets.assign(batch.begin(), batch.end());
    if (!calls.empty()) question.calls.assign(calls.end() - std::ssize(missing), calls.end());
    question.use_dwarf = depth == Depth::Dwarf;
    question.companions.clear();
    for (const Fd& fd : companions) question.companions.push_back(fd.get());
    if (split) question.companions.push_back(split.get());

    auto replies = ask_parser(reader_, question, deadline);
    if (was_rewritten(binary)) break;
    if (!replies) {
      // Its mount or the helpers have failed, and it is asked about again in the next window.
      const Error& error = replies.error();
      if (error.kind != ErrorKind::Invalid && error.system_code != ETIMEDOUT) break;
      ++counters_.failures;
      if (!hurried || error.kind == ErrorKind::Invalid) blame(binary, state, depth, error);
      depth = depth == Depth::Dwarf ? Depth::Symbols : Depth::Nothing;
      continue;
    }
    if (depth == state.depth) state.timeouts = 0;
    if (const std::string path = replies->back().missing_split;
        !path.empty() && path != question.sought_split) {
      split = debug_files_.find_split(std::string(live_path(binary.path)), binary.root_fd, path);
      question.sought_split = path;
      replies->pop_back();
    }
    if (depth == Depth::Dwarf) counters_.degraded -= replies->size();
    for (debuginfo::Answer& reply : *replies) {
      name_by_address(binary, reply);
      if (depth == state.depth && calls.empty()) {
        cache_.insert({state.serial, missing.front()}, reply.frames, reply.reach);
      }
      answers.push_back(std::move(reply));
      missing = missing.subspan(1);
    }
  }
  spent_ = steady_now() - origin;
  return answers;
}

void NativeSymbolizer::blame(const Binary& binary, FileState& state, Depth tried,
                             const Error& error) {
  if (error.kind == ErrorKind::Unavailable && ++state.timeouts < max_timeouts) return;
  state.timeouts = 0;
  state.depth = tried == Depth::Dwarf ? Depth::Symbols : Depth::Nothing;
  // Any user can cause this as often as they like.
  const auto level = counters_.failures <= 20 ? log::Level::Warning : log::Level::Debug;
  log::write(level, fmt::format("{} will have no {}: reading it failed ({})", binary.path,
                                tried == Depth::Dwarf ? "source lines" : "names", error.message));
}

void NativeSymbolizer::restrict_to(bool source_lines, uint64_t worker_bytes) {
  source_lines_ = source_lines;
  if (!source_lines) cache_.clear();
  reader_.allow(std::min(worker_bytes, max_worker_bytes));
}

void NativeSymbolizer::end_window(SteadyTime now) {
  spent_ = {};
  window_began_ = now;
  if (idle_windows_++ == max_idle_windows) reader_.rest();
  if (now < aged_at_ + between_ageings) return;
  aged_at_ = now;
  cache_.age();
  // One that has failed is remembered, since finding that out again takes seconds.
  files_.sweep_if(
      [](const FileIdentity&, FileState& state) { return state.depth == Depth::Dwarf; });
}

}  // namespace wick::symbolize
