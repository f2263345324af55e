#include "agent/service_versions.hpp"

#include <unistd.h>

#include "support/catch.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;

struct Sampled {
  std::string executable;
  std::string version;
  Duration started{};
  bool runs = true;
};

struct Unit {
  // The versions of a window that ends at `now`, with "-" for a series that has none.
  std::string window(Duration now, const std::vector<Sampled>& all) {
    agent::RawWindow raw;
    std::vector<agent::Member> members;
    for (const Sampled& each : all) {
      const auto process = std::make_shared<agent::Process>();
      // No process can have an id above 2^22.
      process->pid = !each.runs ? ++ended_pid : members.size() % 2 == 0 ? getpid() : getppid();
      process->started = sampler::SampleTime(1h + each.started);
      process->identity = std::make_shared<discovery::Identity>(discovery::identify(
          place, {std::string(base_name(each.executable)), "", each.executable, each.version}, {}));
      members.push_back({process->identity, process, &raw.series[process->identity->labels]});
    }
    versions.unify(raw, members, sampler::SampleTime(1h + now));
    std::string text;
    for (const auto& [labels, counts] : raw.series)
      text += labels.contains("version") ? labels.at("version") : "-";
    return text;
  }

  std::shared_ptr<discovery::Place> place =
      std::make_shared<discovery::Place>(discovery::Place{"/shop.service", "shop.service"});
  agent::ServiceVersions versions;
  uint32_t ended_pid = 1 << 23;
};

}  // namespace

TEST_CASE("a start script and a helper take the version of the service, which a deploy changes") {
  Unit unit;
  CHECK(unit.window(15s, {{"/bin/sh", "s"},
                          {"/opt/shop", "1", 1s, false},
                          {"/opt/resize", "h", 2s, false}}) == "1");
  CHECK(unit.window(30s, {{"/opt/shop", "1", 1s, false}, {"/opt/shop", "2", 20s}}) == "12");
  CHECK(unit.window(45s, {{"/usr/bin/curl", "c", 40s, false}}) == "2");
}

TEST_CASE("an application counts before a tool of the system that was started just before it") {
  Unit unit;
  CHECK(unit.window(15s, {{"/usr/sbin/nginx", "n", 1s}, {"/opt/shop", "1", 2s}}) == "1");
}

TEST_CASE("another program becomes the service only once it has run alone for a while") {
  Unit unit;
  CHECK(unit.window(15s, {{"/opt/shop", "1", 1s, false}}) == "1");
  CHECK(unit.window(30s, {{"/opt/migrate", "m", 20s, false}}) == "-");
  CHECK(unit.window(45s, {{"/opt/store", "2", 44s}}) == "-");
  CHECK(unit.window(60s, {{"/opt/store", "2", 44s}}) == "2");
}

}  // namespace wick::test
