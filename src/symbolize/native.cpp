#include "symbolize/native.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "debuginfo/demangle.hpp"
#include "symbolize/debug_files.hpp"
#include "symbolize/protocol.hpp"

namespace wick::symbolize {
namespace {

constexpr unsigned max_idle_windows = 20;
// A slow disk or a busy host can cause a timeout, so one proves nothing about the file.
constexpr unsigned max_timeouts = 3;

bool is_vdso(const Binary& binary) {
  return binary.path == "[vdso]";
}

// New contents would give names to code that was never sampled.
bool was_rewritten(const Binary& binary) {
  const auto now = identify(binary.fd);
  return !now || (!is_vdso(binary) && (now->size != binary.identity.size ||
                                       now->modified_ns != binary.identity.modified_ns));
}

std::string_view live_path(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path;
}

}  // namespace

Result<std::unique_ptr<NativeSymbolizer>> NativeSymbolizer::create(Duration window_budget) {
  std::unique_ptr<NativeSymbolizer> symbolizer(new NativeSymbolizer(window_budget));
  if (auto prepared = symbolizer->worker_.prepare(); !prepared) {
    return with_context(prepared.error(), "cannot start the process that reads symbols");
  }
  return symbolizer;
}

std::vector<std::vector<SourceFrame>> NativeSymbolizer::symbolize(
    const Binary& binary, std::span<const elf::FileOffset> offsets) {
  FileState* state = files_.find(binary.identity);
  if (state == nullptr) state = &files_.insert(binary.identity, {.serial = next_serial_++});

  Answers answers;
  std::vector<elf::FileOffset> missing;
  for (const auto offset : offsets) answers.try_emplace(offset);
  for (auto& [offset, answer] : answers) {
    if (auto cached = cache_.find({state->serial, offset})) {
      answer = std::move(*cached);
    } else {
      missing.push_back(offset);
    }
  }
  if (!missing.empty()) {
    counters_.asked += missing.size();
    const auto file = elf::ElfFile::open(binary.fd);
    for (const auto offset : missing) {
      const auto address = file ? file->address_of(offset) : std::nullopt;
      answers[offset] = {address.value_or(static_cast<uint64_t>(offset)), {SourceFrame{}}};
    }
    if (file) ask_worker(binary, *file, *state, missing, answers);
  }

  const std::string_view file_name = base_name(live_path(binary.path));
  std::vector<std::vector<SourceFrame>> frames;
  frames.reserve(offsets.size());
  for (const auto offset : offsets) {
    const debuginfo::Answer& answer = answers[offset];
    std::string& name = frames.emplace_back(answer.frames).front().name;
    if (name.empty())
      name = debuginfo::bounded_name(fmt::format("{}+{:#x}", file_name, answer.address));
  }
  return frames;
}

void NativeSymbolizer::ask_worker(const Binary& binary, const elf::ElfFile& file, FileState& state,
                                  std::span<const elf::FileOffset> missing, Answers& answers) {
  // The window's time, as if its earlier calls had run back to back with this one.
  const SteadyTime origin = steady_now() - spent_;
  counters_.degraded += missing.size();
  if (state.depth == Depth::Nothing || spent_ >= window_budget_ || was_rewritten(binary)) return;
  idle_windows_ = 0;
  debuginfo::Question question{.fd = binary.fd, .is_vdso = is_vdso(binary)};
  const auto companions = open_debug_files(file, binary.path, binary.root_fd);
  for (const Fd& fd : companions) question.companions.push_back(fd.get());

  Depth depth = state.depth;
  while (!missing.empty() && depth != Depth::Nothing && steady_now() < origin + window_budget_) {
    if (const auto started = worker_.start(origin + window_budget_); !started) {
      const bool out_of_time = started.error().kind == ErrorKind::Unavailable;
      if (!out_of_time && !std::exchange(warned_of_start_, true)) {
        log::warning("cannot start the process that reads symbols: {}", started.error().message);
      }
      break;
    }
    // Late in a window each file gets a short turn, so that slow ones leave time for the rest.
    const SteadyTime now = steady_now();
    const bool hurried = now - origin >= window_budget_ / 2;
    if (hurried) depth = Depth::Symbols;
    const SteadyTime deadline =
        hurried ? std::min(now + window_budget_ / 50, origin + window_budget_)
                : std::min(now + window_budget_ / 2, origin + window_budget_ * 3 / 4);
    const auto batch = missing.first(std::min(missing.size(), max_offsets_per_question));
    question.offsets.assign(batch.begin(), batch.end());
    question.use_dwarf = depth == Depth::Dwarf;

    auto replies = worker_.ask(question, deadline);
    if (was_rewritten(binary)) break;
    if (!replies) {
      ++counters_.failures;
      if (!hurried || replies.error().kind != ErrorKind::Unavailable) {
        blame(binary, state, depth, replies.error());
      }
      depth = depth == Depth::Dwarf ? Depth::Symbols : Depth::Nothing;
      continue;
    }
    if (depth == state.depth) state.timeouts = 0;
    if (depth == Depth::Dwarf) counters_.degraded -= replies->size();
    for (debuginfo::Answer& reply : *replies) {
      if (depth == state.depth) cache_.insert({state.serial, missing.front()}, reply);
      answers[missing.front()] = std::move(reply);
      missing = missing.subspan(1);
    }
  }
  spent_ = steady_now() - origin;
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

void NativeSymbolizer::end_window() {
  spent_ = {};
  if (++idle_windows_ > max_idle_windows) worker_.stop();
}

}  // namespace wick::symbolize
