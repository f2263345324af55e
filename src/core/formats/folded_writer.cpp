#include <algorithm>
#include <iterator>
#include <map>

#include "formats/folded.hpp"

namespace wick::formats {
namespace {

int64_t folded_count(int64_t value, const ValueType& measured) {
  if (measured.type != ProfileType::Cpu || measured.period <= 0) return value;
  const int64_t rest = value % measured.period;
  return std::max<int64_t>(1, value / measured.period + (rest >= measured.period - rest ? 1 : 0));
}

}  // namespace

std::string folded_name(std::string_view name) {
  std::string safe(name.empty() ? unknown_frame : name);
  for (char& byte : safe) {
    if (byte == ';') byte = ':';
    if (static_cast<uint8_t>(byte) < 0x20 || byte == 0x7f) byte = ' ';
  }
  return safe;
}

std::string write_folded(const Profile& profile) {
  std::vector<std::string> names;
  names.reserve(profile.strings.size());
  std::ranges::transform(profile.strings, std::back_inserter(names), folded_name);

  std::map<std::string, int64_t> values;
  std::string stack;
  for (const Sample& sample : profile.samples) {
    stack.clear();
    for (const FrameId frame : profile.stack(sample)) {
      if (!stack.empty()) stack += ';';
      stack += names[profile.frames[frame].name];
    }
    if (stack.empty()) stack = unknown_frame;
    values[stack] += sample.value;
  }

  std::string text;
  for (const auto& [frames, value] : values) {
    if (value <= 0) continue;
    text += fmt::format("{} {}\n", frames, folded_count(value, profile.value_type));
  }
  return text;
}

}  // namespace wick::formats
