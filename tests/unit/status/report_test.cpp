#include "doctor/stacks.hpp"
#include "formats/spelling.hpp"
#include "profile/builder.hpp"
#include "status/json.hpp"
#include "status/metrics.hpp"
#include "status/service_table.hpp"
#include "status/text.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;

using Stacks = std::vector<std::pair<std::vector<std::string>, int64_t>>;

Profile sampled_at_100_hz(const std::string& service, const Stacks& stacks) {
  ProfileBuilder builder;
  for (const auto& [names, count] : stacks) {
    std::vector<FrameId> frames;
    frames.reserve(names.size());
    for (const std::string& name : names) {
      frames.push_back(builder.frame(
          FrameText{.name = name, .binary = name.starts_with("libz") ? "/lib/libz.so" : ""}));
    }
    builder.add(frames, count * 10'000'000);
  }
  Profile profile = std::move(builder).finish();
  formats::infer_from_spelling(profile);
  profile.value_type.period = 10'000'000;
  profile.labels["service_name"] = service;
  return profile;
}

Profile partly_readable() {
  return sampled_at_100_hz(
      "api", {{{"api", "main", "[regexp]"}, 50},
              {{"api", "main", "libz.so+0x1f0"}, 30},
              {{"api", "[incomplete: no unwind information]", "[anonymous]", "read [k]"}, 20}});
}

bool has_text(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a service's figures come from its samples") {
  status::ServiceTable table;
  CHECK(table.add({wall_now(), 2s, {partly_readable()}}, steady_now()) == 100);
  const status::Service service = table.services().at(0);
  CHECK(service.cores == Approx(0.5));
  CHECK(service.quality.whole_percent() == Approx(80));
  CHECK(service.quality.named_percent() == Approx(75));

  table.add({wall_now(), 2s}, steady_now());
  CHECK(table.services().at(0).cores == 0);
  table.add({wall_now(), 2s}, steady_now() + 2h);
  CHECK(table.services().empty());
}

TEST_CASE("bytes and waits list a service, and are not its CPU") {
  Window window{wall_now(), 1s, {partly_readable(), partly_readable()}};
  window.profiles[0].value_type = {ProfileType::OffCpu, "nanoseconds"};
  window.profiles[1].value_type = {ProfileType::InUse, "bytes"};
  status::ServiceTable table;
  CHECK(table.add(window, steady_now()) == 0);
  const status::Service service = table.services().at(0);
  CHECK(service.cores == 0);
  CHECK(service.quality.samples == 0);
  CHECK(service.types == std::set<TypeName>{ProfileType::InUse, ProfileType::OffCpu});
}

TEST_CASE("a gap is news once, and is listed until the type works") {
  status::ServiceTable table;
  const auto news = [&](const Window& window) {
    table.add(window, steady_now());
    return table.add_gaps(window, steady_now()).size();
  };
  const Window refused{wall_now(), 1s, {}, {{"api", ProfileType::InUse, "no \x1b sampling"}}};
  Window working{wall_now(), 1s, {partly_readable()}};
  working.profiles[0].value_type = {ProfileType::InUse, "bytes"};
  CHECK(news(refused) == 1);
  CHECK(news(refused) == 0);
  const status::Report report =
      must(status::parse_report(status::report_json({.services = table.services()})));
  CHECK(has_text(status::report_text(report, 5, {}), R"(from "api": no \x1b sampling)"));
  CHECK(has_text(status::metrics_text(report), "wick_service_gaps{service_name=\"api\"} 1\n"));
  news(working);
  CHECK(table.services().at(0).gaps.empty());
  CHECK(news(refused) == 0);
  CHECK(table.services().at(0).gaps == refused.gaps);
}

TEST_CASE("services past the limit count only in the total") {
  Window window{wall_now(), 1s};
  for (size_t i = 0; i < status::ServiceTable::max_services + 5; ++i) {
    window.profiles.push_back(sampled_at_100_hz(std::to_string(i), {{{"job"}, 1}}));
  }
  status::ServiceTable table;
  CHECK(table.add(window, steady_now()) == window.profiles.size());
  CHECK(table.services().size() == status::ServiceTable::max_services);
}

TEST_CASE("a review names each cause with its fix") {
  doctor::StackReview review;
  review.add(partly_readable());
  const std::string text = status::findings_text(review.findings(), {});
  CHECK(has_text(text, "20% of its stacks are marked [incomplete: no unwind information]"));
  CHECK(has_text(text, "-fasynchronous-unwind-tables"));
  CHECK(has_text(text, "15% of its frames are in libz.so,"));
  CHECK(has_text(text, "perf-PID.map"));
  CHECK(review.findings().size() == 3);
}

TEST_CASE("a hostile name stays text in every form of a report") {
  const status::Report report{.state = status::State::Healthy,
                              .interval = 15s,
                              .counters = {.samples = 7},
                              .findings = {{Severity::Warning, "server", "\x1b[2J", "wait"}},
                              .services = {{"a\"} 1\nwick_fake{\\\x1b[2J", "go"}}};
  const std::string json = status::report_json(report);
  CHECK(status::report_json(must(status::parse_report(json))) == json);
  CHECK_FALSE(has_text(status::report_text(report, 5, {}), "\x1b"));
  CHECK(has_text(status::metrics_text(report), R"({service_name="a\"} 1\nwick_fake{\\)"));
}

TEST_CASE("what is not a report is an error") {
  const std::string json = status::report_json({});
  for (size_t size = 0; size + 1 < json.size(); ++size) {
    CHECK_FALSE(status::parse_report(json.substr(0, size)));
  }
  CHECK_FALSE(status::parse_report(R"({"data": {"state": 1}})"));
  CHECK_FALSE(status::parse_report(std::string(100'000, '[') + std::string(100'000, ']')));
}

}  // namespace wick::test
