#include "sampler/sampler.hpp"

#include <bpf/libbpf.h>
#include <sys/epoll.h>

namespace wick::sampler {
namespace {

constexpr Duration longest_drain = std::chrono::milliseconds(200);
constexpr Duration between_looks_at_loading = std::chrono::milliseconds(5);

}  // namespace

Sampler::Sampler(Program program, const Options& options,
                 const std::shared_ptr<sandbox::Sandbox>& sandbox,
                 std::shared_ptr<PerfBroker> broker, Fd events)
    : program_(std::move(program)),
      options_(options),
      events_(std::move(events)),
      stores_(program_.maps(), options, sandbox, events_.get()),
      probe_host_(program_, options_, stores_, std::move(broker)),
      dispatcher_(options, stores_, probe_host_),
      ring_(nullptr, ring_buffer__free) {}

Result<std::unique_ptr<Sampler>> Sampler::create(const Options& options,
                                                 const std::shared_ptr<sandbox::Sandbox>& sandbox,
                                                 std::shared_ptr<PerfBroker> broker) {
  TRY(sandbox->prepare());
  Program program = TRY(Program::load(options, broker));
  const Maps maps = program.maps();
  Fd events(epoll_create1(EPOLL_CLOEXEC));
  epoll_event readable{.events = EPOLLIN};
  if (!events || epoll_ctl(events.get(), EPOLL_CTL_ADD, maps.records, &readable) != 0) {
    return fail_errno("cannot watch the ring buffer");
  }
  std::unique_ptr<Sampler> sampler(
      new Sampler(std::move(program), options, sandbox, std::move(broker), std::move(events)));
  sampler->ring_.reset(ring_buffer__new(maps.records, on_record, sampler.get(), nullptr));
  if (!sampler->ring_) return fail_errno("cannot open the ring buffer");
  TRY(sampler->stores_.prepare());
  if (!options.pids.empty()) sampler->scope_ = TRY(ProcessScope::seed(maps, options.pids));
  return sampler;
}

bool Sampler::drain(Sink& sink) {
  sink_ = &sink;
  drain_deadline_ = steady_now() + longest_drain;
  dispatcher_.resume_backlog(sink);
  is_behind_ = ring_buffer__consume(ring_.get()) < 0;
  dispatcher_.resume_backlog(sink);
  if (!is_stopped_) program_.use_walkers(dispatcher_.sampled_runtimes());
  if (is_stopped_) dispatcher_.empty_backlog(sink, options_.is_recording);
  if (orphaned_at_ && !is_behind_ && dispatcher_.backlog().oldest() > *orphaned_at_) {
    stores_.files.close_orphans();
    orphaned_at_.reset();
  }
  return !is_behind_;
}

void Sampler::catch_up(Sink& sink) {
  drain(sink);
  dispatcher_.empty_backlog(sink, false);
}

void Sampler::release_files(Sink& sink) {
  if (stores_.files.withdraw_orphans()) {
    program_.forget_mappings();
    // Samples that were taken up to now may still name those files.
    drain(sink);
    orphaned_at_ = steady_now();
    drain(sink);
  }
  stores_.namer.close_orphans();
}

SteadyTime Sampler::next_drain() const {
  const SteadyTime now = steady_now();
  if (is_behind_) return now;
  if (!is_stopped_ && program_.is_loading_walkers()) return now + between_looks_at_loading;
  const Duration lull(WICK_RUNTIME_LULL_NS);
  const bool has_beat =
      now < dispatcher_.last_runtime_sample() + lull || !dispatcher_.backlog().empty();
  return std::min(stores_.jobs.deadline(), has_beat ? now + lull : SteadyTime::max());
}

int Sampler::on_record(void* sampler, void* record, size_t size) noexcept {
  auto* self = static_cast<Sampler*>(sampler);
  self->dispatcher_.dispatch(record, size, *self->sink_);
  return steady_now() < self->drain_deadline_ ? 0 : -EAGAIN;
}

}  // namespace wick::sampler
