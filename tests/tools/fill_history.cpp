// Stores a profile file as one 15 s window of history:
//   fill_history STATE_DIR FILE END_IN_UNIX_SECONDS [KEY=VALUE...]
// A folded file's counts become samples of 10 ms.

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/profile_file.hpp"
#include "history/store.hpp"

namespace wick {
namespace {

Result<> fill_history(const std::vector<std::string>& arguments) {
  const auto end = arguments.size() < 3 ? std::nullopt : parse_integer<int64_t>(arguments[2]);
  if (!end) return fail(ErrorKind::Invalid, "expected STATE_DIR FILE END [KEY=VALUE...]");
  Profile profile = TRY(formats::read_profile_file(arguments[1]));
  if (profile.value_type.unit == formats::samples_unit) {
    profile.value_type = {ProfileType::Cpu, "nanoseconds", 10'000'000};
    for (Sample& sample : profile.samples) sample.value *= profile.value_type.period;
  }
  for (const std::string& label : std::span(arguments).subspan(3)) {
    profile.labels[label.substr(0, label.find('='))] = label.substr(label.find('=') + 1);
  }
  profile.duration = std::chrono::seconds(15);
  profile.start = WallTime(std::chrono::seconds(*end)) - profile.duration;
  const auto store = TRY(history::Store::open(arguments[0], {}));
  TRY(store->append({profile.start, profile.duration, {profile}}, false));
  return {};
}

}  // namespace
}  // namespace wick

int main(int argc, char** argv) {
  const auto filled = wick::fill_history({argv + 1, argv + argc});
  if (!filled) wick::log::error("{}", filled.error().message);
  return filled ? 0 : 1;
}
