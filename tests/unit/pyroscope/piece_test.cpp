#include "pyroscope/piece.hpp"

#include <random>

#include "base/text.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"
#include "profile/builder.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using pyroscope::Protocol;

Profile random_profile(std::mt19937& random) {
  ProfileBuilder builder;
  const size_t longest_name = 1 + random() % 400;
  std::vector<FrameId> frames;
  for (size_t i = 0, count = 1 + random() % 500; i < count; ++i) {
    const std::string name = fmt::format("{:x<{}}", i, 1 + random() % longest_name);
    frames.push_back(builder.frame(FrameText{.name = name,
                                             .file = name + ".c",
                                             .line = static_cast<uint32_t>(random()),
                                             .binary = i % 8 == 0 ? name : "",
                                             .is_inlined = i % 3 == 0}));
  }
  for (int i = 0; i < 100; ++i) {
    std::vector<FrameId> stack(random() % (i % 20 == 0 ? 1500 : 30));
    for (FrameId& frame : stack) frame = frames[random() % frames.size()];
    builder.add(stack, static_cast<int64_t>(random() % 4) << (random() % 50));
  }
  Profile profile = std::move(builder).finish();
  profile.start = WallTime(std::chrono::seconds(1'700'000'000));
  return profile;
}

int64_t checked_total(const pyroscope::Piece& piece, Protocol protocol, WallTime start) {
  const std::string& body = piece.call.body;
  if (protocol == Protocol::Push) {
    // The gzipped profile is the last field of the request.
    const std::string packed = body.substr(body.find("\x1f\x8b\x08"));
    const Profile sent = must(formats::read_pprof(must(formats::gunzip(packed, piece.bytes))));
    CHECK(sent.start == start);
    return sent.total();
  }
  CHECK(body.size() <= piece.bytes);
  CHECK_THAT(piece.call.path,
             Catch::Contains(fmt::format("&from={}&", start.time_since_epoch().count())));
  int64_t total = 0;
  for (const std::string_view line : split(trim(body), '\n')) {
    REQUIRE(line.size() <= pyroscope::limits::folded_line_bytes);
    total += parse_integer<int64_t>(line.substr(line.rfind(' ') + 1)).value();
  }
  return total;
}

}  // namespace

TEST_CASE("pieces keep to their size, differ in time and add up to the profile") {
  const Protocol protocol = GENERATE(Protocol::Push, Protocol::Ingest);
  std::mt19937 random(7);
  for (int round = 0; round < 30; ++round) {
    const Profile profile = random_profile(random);
    pyroscope::Cut cut{.max_bytes = 1000 + random() % 50'000};
    int64_t total = 0;
    while (const auto piece = pyroscope::cut_piece(profile, protocol, cut)) {
      CHECK((piece->bytes <= cut.max_bytes || piece->stacks == 1));
      total +=
          checked_total(*piece, protocol, profile.start + std::chrono::milliseconds(cut.number));
      cut.first_sample = piece->end_sample;
      ++cut.number;
    }
    CHECK(total == profile.total());
  }
}

TEST_CASE("a type that folded text cannot say goes by Push") {
  std::mt19937 random(7);
  Profile profile = random_profile(random);
  profile.value_type.type = ProfileType::OffCpu;
  CHECK(pyroscope::cut_piece(profile, Protocol::Ingest, {})->call.content_type ==
        "application/proto");
}

}  // namespace wick::test
