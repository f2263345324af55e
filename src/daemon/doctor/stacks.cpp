#include "doctor/stacks.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/spelling/folded.hpp"
#include "profile/markers.hpp"
#include "profile/runtimes.hpp"
#include "status/quality.hpp"

namespace wick::doctor {
namespace {

constexpr double notable_percent = 5;

const char* fix_for_status(WalkStatus status) {
  switch (status) {
    case WalkStatus::Truncated:
      return "They are deeper than Wick keeps. The leaf end is right, and so is self time.";
    case WalkStatus::NoUnwindInfo:
      return "Build that code with -fasynchronous-unwind-tables or -fno-omit-frame-pointer. For a "
             "JIT, turn on its frame pointers.";
    case WalkStatus::TableNotReady:
      return "This passes once the agent has seen the code. If `wick status` shows it too, give "
             "the agent more CPU or memory.";
    case WalkStatus::UnreadableStack:
      return "Its stack is swapped out, or it switches stacks in a way that its tables do not "
             "describe.";
    case WalkStatus::UnreadableRuntimeFrame:
      return "The runtime's frames are not laid out as expected.";
    case WalkStatus::UnreadRuntime:
      return "They hold none of the program's own functions. The finding about its runtime, or the "
             "agent's log, says why.";
    case WalkStatus::Process32Bit:
      return "Only its kernel frames are walked. Use a 64-bit build.";
    default:
      return "Its unwind tables do not describe that code, as is common in hand-written assembly.";
  }
}

std::string fix_for_unnamed(const FrameText& frame) {
  if (frame.kind == FrameKind::Generated) {
    return "It is generated code. Have its JIT write /tmp/perf-PID.map; `wick run` does that for "
           "Node.js.";
  }
  if (frame.kind == FrameKind::Kernel)
    return "Grant CAP_SYSLOG, and set kernel.kptr_restrict below 2.";
  // The vDSO has no path, and no debug symbols to install.
  if (!frame.binary.starts_with('/')) {
    return "That code was gone before it was named, or could not be read; see the other findings.";
  }
  return fmt::format("Install the debug symbols of {} under /usr/lib/debug, or do not strip it.",
                     base_name(frame.binary));
}

double percent_of(uint64_t part, uint64_t all) {
  return 100 - status::Quality::percent_without(part, all);
}

}  // namespace

void StackReview::add(const Profile& profile) {
  status::add_quality(quality_, profile);
  for (const Sample& sample : profile.samples) {
    const auto count =
        static_cast<uint64_t>(sample.value / std::max<int64_t>(profile.value_type.period, 1));
    if (sample.context.status != WalkStatus::Whole) marks_[sample.context.status] += count;
    // Advice on symbols would not bring the program's functions.
    if (sample.context.status == WalkStatus::UnreadRuntime) continue;
    note_lines(profile, sample, count);
    for (const FrameId id : profile.stack(sample)) {
      if (profile.name(id) == heap_frames_marker.name) without_heap_frames_ += count;
      if (!profile.frames[id].is_unnamed) continue;
      const FrameText frame = profile.text(id);
      Unnamed& unnamed =
          nameless_[std::string(frame.binary.empty() ? frame.name : base_name(frame.binary))];
      if (unnamed.fix.empty()) unnamed.fix = fix_for_unnamed(frame);
      unnamed.frames += count;
    }
  }
}

// By the innermost frame outside the system's libraries, since even a build with debug information
// has none for the code that starts it.
void StackReview::note_lines(const Profile& profile, const Sample& sample, uint64_t count) {
  std::optional<FrameText> innermost;
  auto language = formats::spelling::Compiled::Unknown;
  for (const FrameId id : profile.stack(sample)) {
    const FrameText frame = profile.text(id);
    if (frame.kind == FrameKind::Interpreter || runtime_of(frame.kind).is_hosted) return;
    if (frame.kind != FrameKind::Native || !frame.binary.starts_with('/') ||
        frame.binary.starts_with("/usr/lib") || frame.binary.starts_with("/lib")) {
      continue;
    }
    innermost = frame;
    language = std::max(language, formats::spelling::language_of(frame.name));
  }
  if (!innermost || innermost->is_unnamed || !innermost->file.empty()) return;
  // It has no line, whatever its file has.
  if (formats::spelling::is_folded(innermost->name)) return;
  Lineless& lineless = lineless_[std::string(base_name(innermost->binary))];
  lineless.samples += count;
  lineless.language = std::max(lineless.language, language);
}

std::vector<Finding> StackReview::about_inlining() const {
  using formats::spelling::Compiled;
  std::vector<Finding> findings;
  for (const auto& [file, lineless] : lineless_) {
    if (percent_of(lineless.samples, quality_.samples) < notable_percent) continue;
    const std::string lack = fmt::format(
        "{} has no debug information, so inlined frames and source lines are missing", file);
    const std::string_view fix =
        lineless.language == Compiled::Rust
            ? "Set debug = \"line-tables-only\" under [profile.release] in Cargo.toml, or give "
              "rustc -C debuginfo=1."
            : "Build it with -g, or install its debug symbols under /usr/lib/debug.";
    // C inlines too little for its profile to mislead.
    if (lineless.language == Compiled::Unknown) {
      findings.push_back({Severity::Ok, "inlining", lack + "; -g adds them"});
    } else {
      findings.push_back(
          {Severity::Warning, "inlining", lack,
           fmt::format(
               "An inlined function's time counts as its caller's. {} That does not slow it down.",
               fix)});
    }
  }
  return findings;
}

std::vector<Finding> StackReview::findings() const {
  std::vector<Finding> findings;
  for (const auto& [ending, count] : marks_) {
    const double share = percent_of(count, quality_.samples);
    if (share < notable_percent) continue;
    findings.push_back(
        {Severity::Warning, "stacks",
         fmt::format("{:.0f}% of its stacks are marked {}", share, walk_marker(ending)),
         fix_for_status(ending)});
  }
  if (const double share = percent_of(without_heap_frames_, quality_.samples);
      share >= notable_percent) {
    findings.push_back({Severity::Warning, "stacks",
                        fmt::format("{:.0f}% of its stacks lack a virtual thread's callers", share),
                        "Wick reads those from JDK 21 on."});
  }
  if (findings.empty()) {
    findings.push_back({Severity::Ok, "stacks",
                        fmt::format("{:.0f}% of its stacks are whole", quality_.whole_percent())});
  }
  const size_t about_stacks = findings.size();
  for (const auto& [source, unnamed] : nameless_) {
    const double share = percent_of(unnamed.frames, quality_.frames);
    if (share < notable_percent) continue;
    findings.push_back({Severity::Warning, "names",
                        fmt::format("{:.0f}% of its frames are in {}, with no name", share, source),
                        unnamed.fix});
  }
  if (findings.size() == about_stacks && !marks_.contains(WalkStatus::UnreadRuntime)) {
    findings.push_back({Severity::Ok, "names",
                        fmt::format("{:.0f}% of its frames are named", quality_.named_percent())});
  }
  std::ranges::move(about_inlining(), std::back_inserter(findings));
  return findings;
}

}  // namespace wick::doctor
