#include "sampler/shared_timers.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>

#include <array>
#include <span>

#include "sampler/program.hpp"
#include "shared_timers.skel.h"
#include "wick/shared_timers.h"

namespace wick::sampler {
namespace {

template <typename Value>
Value entry_of(const Fd& map, uint32_t key) {
  Value value{};
  bpf_map_lookup_elem(map.get(), &key, &value);
  return value;
}

template <typename Value>
Result<> set_entry(int map, uint32_t key, const Value& value) {
  if (bpf_map_update_elem(map, &key, &value, BPF_ANY) != 0) return fail_errno("cannot fill a map");
  return {};
}

// Zeros for an object that has gone.
template <typename Info>
Info info_of(int object, Info info = {}) {
  uint32_t bytes = sizeof info;
  return bpf_obj_get_info_by_fd(object, &info, &bytes) == 0 ? info : Info{};
}

Fd map_of_program(const Fd& program, std::string_view name) {
  std::array<uint32_t, 8> ids{};
  info_of<bpf_prog_info>(program.get(), {.nr_map_ids = ids.size(),
                                         .map_ids = reinterpret_cast<uintptr_t>(ids.data())});
  for (const uint32_t id : ids) {
    Fd map(bpf_map_get_fd_by_id(id));
    if (info_of<bpf_map_info>(map.get()).name == name) return map;
  }
  return {};
}

// Agents that start together all find the same one, because each loads its own relay first.
Result<SharedTimers::Group> oldest_group(std::string_view name, const wick_relay_terms& wanted) {
  for (uint32_t id = 0; bpf_prog_get_next_id(id, &id) == 0;) {
    Fd relay(bpf_prog_get_fd_by_id(id));
    const auto info = info_of<bpf_prog_info>(relay.get());
    // Only the privileged can load a program of this type, so nobody else can pose as a group.
    if (info.type != BPF_PROG_TYPE_PERF_EVENT || info.name != name) continue;
    const auto terms = entry_of<wick_relay_terms>(map_of_program(relay, "wick_terms"), 0);
    if (terms.period_ns != wanted.period_ns || terms.level != wanted.level) continue;
    SharedTimers::Group group{.seats = map_of_program(relay, "wick_seats"),
                              .timers = Fd(bpf_map_get_fd_by_id(terms.timers_map_id))};
    group.relay = std::move(relay);
    if (group.seats && group.timers) return group;
  }
  return fail(ErrorKind::Failed, "cannot list BPF programs, which needs CAP_SYS_ADMIN");
}

Result<wick_relay_terms> propose_terms(const shared_timers_bpf& object, int64_t period_ns,
                                       const Fd& timers) {
  bpf_test_run_opts run{.sz = sizeof run};
  if (bpf_prog_test_run_opts(bpf_program__fd(object.progs.wick_level), &run) != 0) {
    return fail_errno("cannot prepare shared timers");
  }
  const wick_relay_terms terms{static_cast<uint64_t>(period_ns), run.retval,
                               info_of<bpf_map_info>(timers.get()).id};
  TRY(set_entry(bpf_map__fd(object.maps.wick_terms), 0, terms));
  return terms;
}

bool has_living_agent(const Fd& seats, uint32_t seat) {
  const Fd occupant(bpf_prog_get_fd_by_id(entry_of<uint32_t>(seats, seat)));
  return entry_of<uint32_t>(map_of_program(occupant, "wick_own"), WICK_OWN_ALIVE) != 0;
}

}  // namespace

Result<std::unique_ptr<SharedTimers>> SharedTimers::join(const Options& options,
                                                         uint32_t pid_namespace) {
  const uint32_t seat = pid_namespace - WICK_FIRST_NAMESPACE;
  if (seat >= WICK_RELAY_SEATS) return fail(ErrorKind::Failed, "this namespace has no seat");
  const bpf_object_open_opts how = Program::open_options(options);
  const BpfObject<shared_timers_bpf> object(shared_timers_bpf__open_opts(&how),
                                            shared_timers_bpf__destroy);
  if (!object) return load_failure(errno);
  const bpf_map_create_opts lasting{.sz = sizeof lasting, .map_flags = BPF_F_PRESERVE_ELEMS};
  const Fd timers(bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "wick_timers", 4, 4,
                                 libbpf_num_possible_cpus(), &lasting));
  if (!timers) return load_failure(errno);
  bpf_map__set_inner_map_fd(object->maps.wick_joined, timers.get());
  if (const int error = shared_timers_bpf__load(object.get())) return load_failure(-error);
  const auto terms = TRY(propose_terms(*object, options.period_ns(), timers));

  auto shared = std::make_unique<SharedTimers>();
  shared->group_ = TRY(oldest_group(bpf_program__name(object->progs.wick_relay_1), terms));
  if (has_living_agent(shared->group_.seats, seat)) {
    return fail(ErrorKind::Failed, "another agent samples this namespace");
  }
  const int seat_program = bpf_program__fd(object->progs.wick_seat);
  shared->own_programs_ = Fd(fcntl(bpf_map__fd(object->maps.wick_own), F_DUPFD_CLOEXEC, 0));
  shared->clock_program_ = Fd(fcntl(bpf_program__fd(object->progs.wick_clock), F_DUPFD_CLOEXEC, 0));
  TRY(set_entry(bpf_map__fd(object->maps.wick_joined), 0, shared->group_.timers.get()));
  TRY(set_entry(shared->own_programs_.get(), WICK_OWN_ALIVE, seat_program));
  TRY(set_entry(shared->group_.seats.get(), seat, seat_program));
  shared->seat_ = seat;
  shared->seat_program_id_ = info_of<bpf_prog_info>(seat_program).id;
  shared->period_ns_ = options.period_ns();
  return shared;
}

void SharedTimers::Vacate::operator()(SharedTimers* timers) const {
  const uint32_t slot = WICK_OWN_SAMPLER;
  bpf_map_delete_elem(timers->own_programs_.get(), &slot);
  timers->is_taken_ = false;
}

SharedTimers::Seat SharedTimers::take_seat(int64_t period_ns, int program) {
  if (period_ns != period_ns_ || is_taken_ || !is_seated() || !set_program(program)) return {};
  is_taken_ = true;
  return Seat(this);
}

bool SharedTimers::is_seated() const {
  return entry_of<uint32_t>(group_.seats, seat_) == seat_program_id_;
}

Result<> SharedTimers::set_program(int program) {
  return set_entry(own_programs_.get(), WICK_OWN_SAMPLER, program);
}

Result<> SharedTimers::hand_over(int cpu, const Fd& timer) {
  return set_entry(group_.timers.get(), cpu, timer.get());
}

uint32_t SharedTimers::clock(int cpu) const {
  bpf_test_run_opts run{
      .sz = sizeof run, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = static_cast<uint32_t>(cpu)};
  return bpf_prog_test_run_opts(clock_program_.get(), &run) == 0 ? run.retval : 0;
}

}  // namespace wick::sampler
