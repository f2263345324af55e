// Prints when each sample in history was taken, in nanoseconds, with its value and its stack:
//   list_timings STATE_DIR

#include "history/reader.hpp"

namespace wick {
namespace {

Result<> print_timings(const Profile& profile) {
  for (const Sample& sample : profile.samples) {
    std::string stack;
    for (const FrameId frame : profile.stack(sample)) stack += profile.name(frame) + ";";
    for (const SampleTiming& timing : profile.timings(sample)) {
      const WallTime time = profile.start + std::chrono::milliseconds(timing.millisecond);
      fmt::print("{} {} {}\n", time.time_since_epoch().count(), timing.value, stack);
    }
  }
  return {};
}

}  // namespace
}  // namespace wick

int main(int count, char** arguments) {
  return count == 2 && wick::history::read_profiles({arguments[1]}, wick::print_timings) ? 0 : 1;
}
