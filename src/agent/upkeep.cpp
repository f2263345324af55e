#include "agent/upkeep.hpp"

#include <malloc.h>

#include "agent/own_memory.hpp"
#include "base/log.hpp"
#include "base/text.hpp"

namespace wick::agent {
namespace {

// Idle files are let go at least this often, however long a window is.
constexpr Duration between_cleanups = std::chrono::seconds(30);
// Whatever is released and needed again costs a page fault.
constexpr uint64_t cleanups_between_releases = 10;
// Memory grows only with samples, so nothing wakes just to weigh it.
constexpr Duration between_weighings = std::chrono::seconds(3);
constexpr Duration crowded_lifetime = std::chrono::seconds(10);

}  // namespace

Upkeep::Upkeep(sampler::Sampler& sampler, Collector& collector, Supervisor* supervisor)
    : sampler_(sampler),
      collector_(collector),
      supervisor_(supervisor),
      ceiling_(sampler.options().memory_limit),
      next_cleanup_(steady_now() + between_cleanups) {}

void Upkeep::run(SteadyTime now, bool window_closes) {
  if (window_closes || now >= next_weighing_) {
    watch_memory();
    next_weighing_ = now + between_weighings;
  }
  if (now < next_cleanup_) return;
  sampler_.follow_cpus();
  sampler_.forget_idle();
  if (cleanups_++ % cleanups_between_releases == 0) release_idle_memory();
  next_cleanup_ = now + between_cleanups;
}

void Upkeep::watch_memory() {
  const auto weigh = [this] { return own_heap_bytes() + sampler_.map_bytes(); };
  uint64_t used = weigh();
  if (ceiling_.is_near(used)) {
    sampler_.forget_idle(crowded_lifetime);
    malloc_trim(0);
    used = weigh();
  }
  const auto news = ceiling_.review(used, steady_now());
  if (supervisor_ != nullptr) supervisor_->on_memory(used, news);
  if (!news) return;
  log::write(news->severity == Severity::Ok ? log::Level::Info : log::Level::Warning,
             trim(fmt::format("{}. {}", news->message, news->fix)));
  collector_.set_detail(ceiling_.detail());
}

}  // namespace wick::agent
