#include "agent/stack_folder.hpp"

#include "support/catch.hpp"

namespace wick::agent {

TEST_CASE("stacks that get the same frames are one sample, with all their timings in order") {
  using namespace std::chrono_literals;
  RawWindow raw{.duration = 1s,
                .timings = {{.millisecond = 700, .value = 1},
                            {.millisecond = 20, .value = 1},
                            {.millisecond = 1003, .value = 1}}};
  WordFrames names(2);
  for (const uint64_t word : {1, 2}) names.set(word, raw.frames.frame("work"));
  StackCounts counts;
  const RawStack one{.process_name = "app", .status = WICK_WALK_NO_UNWIND_INFO, .words = {1}};
  RawStack other = one;
  other.words = {2};
  raw.add(counts[one], {1, 0, 0});
  raw.add(counts[other], {1, 1, 1});
  raw.add(counts[one], {1, 2, 2});
  raw.add(counts[one], {4});

  const Profile profile = StackFolder(raw, names, 10).fold(counts, ProfileType::Cpu);
  REQUIRE(profile.samples.size() == 1);
  const Sample& sample = profile.samples[0];
  CHECK(sample.value == 70);
  CHECK(sample.context.status == WalkStatus::NoUnwindInfo);
  CHECK(std::ranges::equal(profile.timings(sample),
                           std::vector<SampleTiming>{{20, 0, 10}, {700, 0, 10}, {999, 0, 10}}));
  std::vector<FrameKind> kinds;
  for (const FrameId id : profile.stack(sample)) kinds.push_back(profile.frames[id].kind);
  CHECK(kinds == std::vector{FrameKind::Process, FrameKind::Marker, FrameKind::Native});
}

}  // namespace wick::agent
