#include "sampler/sample_clock.hpp"

#include <cinttypes>
#include <cstdio>
#include <ctime>

#include "base/files.hpp"

namespace wick::sampler {
namespace {

// A time namespace shifts this process's clock, but not BPF's.
Duration time_namespace_offset() {
  const std::string offsets = read_file("/proc/self/timens_offsets", 4096).value_or("");
  int64_t seconds = 0;
  int64_t nanoseconds = 0;
  sscanf(offsets.c_str(), "%*s %*d %*d %*s %" SCNd64 " %" SCNd64, &seconds, &nanoseconds);
  return std::chrono::seconds(seconds) + Duration(nanoseconds);
}

}  // namespace

SampleTime SampleClock::now() {
  static const Duration offset = time_namespace_offset();
  timespec time{};
  clock_gettime(CLOCK_BOOTTIME, &time);
  return SampleTime(std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec) - offset);
}

}  // namespace wick::sampler
