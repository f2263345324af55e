#include "doctor/stacks.hpp"

#include <algorithm>

#include "status/quality.hpp"

namespace wick::doctor {
namespace {

constexpr double notable_percent = 5;

struct Remedy {
  std::string_view cause;
  const char* fix;
};

constexpr std::array<Remedy, 7> mark_remedies = {{
    {"[truncated]", "They are deeper than Wick keeps. The leaf end is right, and so is self time."},
    {"[incomplete: no unwind information]",
     "Build that code with -fasynchronous-unwind-tables or -fno-omit-frame-pointer. For a JIT, "
     "turn on its frame pointers, as `wick run` does."},
    {"[incomplete: table not ready]",
     "This passes once the agent has seen the code. If `wick status` shows it too, give the agent "
     "more CPU or memory."},
    {"[incomplete: stack not readable]",
     "Its stack is swapped out, or it switches stacks in a way that its tables do not describe."},
    {"[incomplete: unreadable runtime frame]",
     "The runtime's frames are not laid out as expected. Start it with `wick run`."},
    {"[incomplete: 32-bit process]", "Only its kernel frames are walked. Use a 64-bit build."},
    {"", "Its unwind tables do not describe that code, as is common in hand-written assembly."},
}};

const char* fix_for_mark(std::string_view mark) {
  return std::ranges::find_if(
             mark_remedies,
             [mark](const Remedy& remedy) { return remedy.cause == mark || remedy.cause.empty(); })
      ->fix;
}

std::string fix_for_nameless(std::string_view source) {
  if (source == "[anonymous]") {
    return "It is generated code. Have its JIT write /tmp/perf-PID.map; `wick run` does that for "
           "Node.js.";
  }
  if (source.ends_with(" [k]")) return "Grant CAP_SYSLOG, and set kernel.kptr_restrict below 2.";
  if (source.starts_with('[')) {
    return "That code was gone before it was named, or could not be read; see the other findings.";
  }
  return fmt::format("Install the debug symbols of {} under /usr/lib/debug, or do not strip it.",
                     source);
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
    const auto stack = profile.stack(sample);
    for (size_t i = 1; i < stack.size(); ++i) {
      const std::string_view name = profile.name(stack[i]);
      if (i == 1 && status::is_mark(name)) {
        marks_[std::string(name)] += count;
      } else if (status::is_unnamed(name)) {
        nameless_[std::string(name.substr(0, name.rfind("+0x")))] += count;
      }
    }
  }
}

std::vector<Finding> StackReview::findings() const {
  std::vector<Finding> findings;
  for (const auto& [mark, count] : marks_) {
    const double share = percent_of(count, quality_.samples);
    if (share < notable_percent) continue;
    findings.push_back({Severity::Warning, "stacks",
                        fmt::format("{:.0f}% of its stacks are marked {}", share, mark),
                        fix_for_mark(mark)});
  }
  if (findings.empty()) {
    findings.push_back({Severity::Ok, "stacks",
                        fmt::format("{:.0f}% of its stacks are whole", quality_.whole_percent())});
  }
  const size_t about_stacks = findings.size();
  for (const auto& [source, count] : nameless_) {
    const double share = percent_of(count, quality_.frames);
    if (share < notable_percent) continue;
    findings.push_back({Severity::Warning, "names",
                        fmt::format("{:.0f}% of its frames are in {}, with no name", share, source),
                        fix_for_nameless(source)});
  }
  if (findings.size() == about_stacks) {
    findings.push_back({Severity::Ok, "names",
                        fmt::format("{:.0f}% of its frames are named", quality_.named_percent())});
  }
  return findings;
}

}  // namespace wick::doctor
