#include "agent/upkeep.hpp"

#include <malloc.h>

#include "agent/own_memory.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "process/family.hpp"

namespace wick::agent {
namespace {

// Idle files are let go at least this often, however long a window is.
constexpr Duration between_cleanups = std::chrono::seconds(30);
// Whatever is released and needed again costs a page fault.
constexpr uint64_t cleanups_between_releases = 10;
// Memory grows only with samples, so nothing wakes just to weigh it.
constexpr Duration between_weighings = std::chrono::seconds(3);
constexpr Duration crowded_lifetime = std::chrono::seconds(10);
constexpr Duration between_mount_checks = std::chrono::seconds(1);

void log_news(const Finding& news) {
  log::write(news.severity == Severity::Ok ? log::Level::Info : log::Level::Warning,
             trim(fmt::format("{}. {}", news.message, news.fix)));
}

}  // namespace

Upkeep::Upkeep(sampler::Sampler& sampler, Collector& collector, sandbox::Sandbox& sandbox,
               Supervisor* supervisor)
    : sampler_(sampler),
      collector_(collector),
      sandbox_(sandbox),
      supervisor_(supervisor),
      ceiling_(sampler.options().memory_limit),
      next_cleanup_(steady_now() + between_cleanups) {}

void Upkeep::run(SteadyTime now, bool window_closes) {
  watch_mounts(now);
  if (window_closes || now >= next_weighing_) {
    watch_memory();
    next_weighing_ = now + between_weighings;
  }
  if (now < next_cleanup_) return;
  sampler_.follow_cpus();
  sampler_.stores().forget_idle();
  if (cleanups_++ % cleanups_between_releases == 0) release_idle_memory();
  next_cleanup_ = now + between_cleanups;
}

void Upkeep::watch_mounts(SteadyTime now) {
  const bool is_stuck = sandbox_.has_stuck_helpers();
  next_mount_check_ = is_stuck ? now + between_mount_checks : SteadyTime::max();
  // Once in any case, since what the supervisor was told before a reload may no longer hold.
  if (!is_stuck && said_of_mounts_ && said_of_mounts_->severity == Severity::Ok) return;
  const Finding news = sandbox_.finding();
  const auto before = std::exchange(said_of_mounts_, news);
  if (before && before->message == news.message) return;
  if (supervisor_ != nullptr) supervisor_->on_finding(news);
  if (before || news.severity != Severity::Ok) log_news(news);
}

void Upkeep::watch_memory() {
  const auto weigh = [this] {
    return process::heap_bytes("self") + sandbox_.heap_bytes() + sampler_.map_bytes();
  };
  uint64_t used = weigh();
  if (ceiling_.is_near(used)) {
    sampler_.stores().forget_idle(crowded_lifetime);
    malloc_trim(0);
    used = weigh();
  }
  const auto news = ceiling_.review(used, steady_now());
  if (supervisor_ != nullptr) supervisor_->on_memory(used, news);
  if (!news) return;
  log_news(*news);
  collector_.set_detail(ceiling_.detail());
}

}  // namespace wick::agent
