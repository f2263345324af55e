#include "sampler/walker_loader.hpp"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <span>

#include "base/log.hpp"
#include "runtime/walker_list.h"
#include "sampler/unlink_walkers.hpp"

namespace wick::sampler {
namespace {

// The two variables of bpf/runtimes.h, each alone in its section.
constexpr const char* walkers_section = ".rodata.walkers";
constexpr const char* current_section = ".data.walkers";

constexpr Duration between_attempts = std::chrono::minutes(1);

using Link = std::unique_ptr<bpf_link, int (*)(bpf_link*)>;

Result<> check(int status, std::string_view what) {
  if (status < 0) return system_failure(-status, what);
  return {};
}

std::span<bpf_prog_skeleton> programs_of(const bpf_object_skeleton& skeleton) {
  return {skeleton.progs, static_cast<size_t>(skeleton.prog_cnt)};
}

std::string_view bytes_of(const bpf_object_skeleton& skeleton) {
  return {static_cast<const char*>(skeleton.data), skeleton.data_sz};
}

bool has_walkers(const bpf_object_skeleton& skeleton) {
  return bpf_object__find_map_by_name(*skeleton.obj, walkers_section) != nullptr;
}

bpf_object_open_opts opening(const bpf_object_skeleton& skeleton, const std::string& btf_path) {
  bpf_object_open_opts how{.sz = sizeof how};
  how.object_name = skeleton.name;
  how.btf_custom_path = btf_path.c_str();
  return how;
}

// Both come from the same bytes, so their maps are in the same order.
Result<> share_maps(const bpf_object& original, bpf_object& copy, uint64_t walkers) {
  const bpf_map* own = bpf_object__find_map_by_name(&copy, walkers_section);
  const bpf_map* shared = nullptr;
  bpf_map* map = nullptr;
  while ((map = bpf_object__next_map(&copy, map)) != nullptr) {
    shared = bpf_object__next_map(&original, shared);
    TRY(check(map == own ? bpf_map__set_initial_value(map, &walkers, sizeof walkers)
                         : bpf_map__reuse_fd(map, bpf_map__fd(shared)),
              "cannot share a map"));
  }
  return {};
}

}  // namespace

WalkerLoader::WalkerLoader(uint64_t runtimes) : wanted_(runtimes & WICK_ALL_WALKERS) {}

int WalkerLoader::reopen(bpf_object_skeleton& skeleton, const std::string& btf_path) const {
  if (!has_walkers(skeleton)) return 0;
  const std::string linked = unlink_walkers(bytes_of(skeleton), wanted_);
  const bpf_object_open_opts how = opening(skeleton, btf_path);
  bpf_object__close(std::exchange(*skeleton.obj, nullptr));
  bpf_object_skeleton changed = skeleton;
  changed.data = linked.data();
  int status = bpf_object__open_skeleton(&changed, &how);
  for (const char* section : {walkers_section, current_section}) {
    if (status != 0) break;
    bpf_map* map = bpf_object__find_map_by_name(*skeleton.obj, section);
    status = bpf_map__set_initial_value(map, &wanted_, sizeof wanted_);
  }
  return -status;
}

int WalkerLoader::load(bpf_object_skeleton& skeleton, std::string btf_path) {
  if (const int status = bpf_object__load_skeleton(&skeleton)) return -status;
  if (has_walkers(skeleton)) {
    objects_.push_back({&skeleton, std::move(btf_path), wanted_, Copy(nullptr, bpf_object__close),
                        Copy(nullptr, bpf_object__close)});
  }
  return 0;
}

void WalkerLoader::update(uint64_t runtimes) {
  wanted_ |= runtimes & WICK_ALL_WALKERS;
  for (Object& object : objects_) {
    Result<> outcome;
    if (object.next) {
      if (object.verified.wait_for(Duration::zero()) != std::future_status::ready) continue;
      outcome = switch_to_copy(object);
    }
    // One at a time, or the verifier would starve the parser that late walks are waiting for.
    if (outcome && object.walkers != wanted_ && !is_loading() && steady_now() >= object.retry_at) {
      outcome = begin_copy(object);
    }
    if (outcome) continue;
    if (std::exchange(object.retry_at, steady_now() + between_attempts) == SteadyTime()) {
      log::warning("a runtime's stacks will lack frames until its walker can be loaded: {}",
                   outcome.error().message);
    }
  }
}

bool WalkerLoader::is_loading() const {
  return std::ranges::any_of(objects_, [](const Object& object) { return bool(object.next); });
}

Result<> WalkerLoader::begin_copy(Object& object) const {
  const bpf_object_skeleton& skeleton = *object.skeleton;
  const std::string linked = unlink_walkers(bytes_of(skeleton), wanted_);
  const bpf_object_open_opts how = opening(skeleton, object.btf_path);
  Copy copy(bpf_object__open_mem(linked.data(), linked.size(), &how), bpf_object__close);
  if (!copy) return fail_errno("cannot open the BPF object");
  TRY(share_maps(**skeleton.obj, *copy, wanted_));
  for (const bpf_prog_skeleton& each : programs_of(skeleton)) {
    bpf_program__set_autoload(bpf_object__find_program_by_name(copy.get(), each.name),
                              bpf_program__autoload(*each.prog));
  }
  try {
    object.verified = std::async(std::launch::async, bpf_object__load, copy.get());
  } catch (const std::system_error& error) {
    return system_failure(error.code().value(), "cannot start a thread");
  }
  object.next = std::move(copy);
  object.next_walkers = wanted_;
  return {};
}

Result<> WalkerLoader::switch_to_copy(Object& object) {
  Copy copy = std::move(object.next);
  TRY(check(object.verified.get(), "the kernel refused the program"));
  const auto programs = programs_of(*object.skeleton);

  // The new programs do nothing until they are made current, and the old ones nothing after that.
  std::vector<Link> links;
  for (const bpf_prog_skeleton& each : programs) {
    Link& link = links.emplace_back(nullptr, bpf_link__destroy);
    if (*each.link == nullptr) continue;
    link.reset(bpf_program__attach(bpf_object__find_program_by_name(copy.get(), each.name)));
    if (!link) return fail_errno("cannot attach {}", each.name);
  }
  const uint32_t only = 0;
  const int current = bpf_object__find_map_fd_by_name(*object.skeleton->obj, current_section);
  TRY(check(bpf_map_update_elem(current, &only, &object.next_walkers, BPF_ANY),
            "cannot switch programs"));

  for (size_t i = 0; i < programs.size(); ++i) {
    const bpf_prog_skeleton& each = programs[i];
    bpf_link__destroy(std::exchange(*each.link, links[i].release()));
    bpf_program__unload(
        std::exchange(*each.prog, bpf_object__find_program_by_name(copy.get(), each.name)));
  }
  object.current = std::move(copy);
  object.walkers = object.next_walkers;
  log::debug("{} was loaded again, with the walkers {:#x}", object.skeleton->name, object.walkers);
  return {};
}

}  // namespace wick::sampler
