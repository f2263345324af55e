#include "discovery/workload.hpp"

#include <fmt/core.h>

#include "application/names.hpp"

namespace wick::discovery {
namespace {

constexpr size_t random_letters = 5;
constexpr size_t longest_pod_name = 63;
// Kubernetes leaves out vowels and the digits that look like them.
constexpr std::string_view pod_alphabet = "bcdfghjklmnpqrstvwxz2456789";
constexpr std::string_view numerals = "0123456789";

// The first say nothing at all. The others tell the containers of one pod apart.
constexpr std::string_view main_containers =
    "app application container default main server service user-container";
constexpr std::string_view role_containers = "api backend frontend web worker";
// One application runs as several workloads during a release.
constexpr std::string_view tracks = "baseline blue canary green preview primary stable";

bool has_only(std::string_view text, std::string_view letters) {
  return !text.empty() && text.find_first_not_of(letters) == text.npos;
}

std::pair<std::string_view, std::string_view> split_ending(std::string_view name) {
  const size_t dash = name.rfind('-');
  if (dash == name.npos || dash == 0) return {name, {}};
  return {name.substr(0, dash), name.substr(dash + 1)};
}

}  // namespace

std::string_view workload_of(std::string_view pod) {
  const auto [owner, ending] = split_ending(pod);
  const auto [workload, hash] = split_ending(owner);
  // A ReplicaSet adds a hash, and a CronJob's Job the minute.
  const bool is_hash = hash.size() >= 6 && hash.size() <= 10 &&
                       (has_only(hash, pod_alphabet) || has_only(hash, numerals) ||
                        (hash.size() >= 8 && has_only(hash, "0123456789abcdef")));
  if (ending.size() == random_letters && is_hash) return workload;
  // A long name is cut short to make room for the random letters.
  const bool is_random = has_only(ending, pod_alphabet) &&
                         (ending.size() == random_letters || pod.size() == longest_pod_name);
  return is_random || has_only(ending, numerals) ? owner : pod;
}

std::string service_in_pod(std::string_view pod, std::string_view container) {
  const bool is_main = application::is_among(container, main_containers);
  std::string_view workload = workload_of(pod);
  // A lone pod's name may be new each time.
  if ((!is_main && !application::is_among(container, role_containers)) || workload == pod)
    return std::string(container);
  if (const auto [rest, ending] = split_ending(workload); application::is_among(ending, tracks))
    workload = rest;
  workload = application::without_release(workload);
  const bool has_role =
      fmt::format("-{}-", workload).find(fmt::format("-{}-", container)) != std::string::npos;
  return is_main || has_role ? std::string(workload) : fmt::format("{}/{}", workload, container);
}

}  // namespace wick::discovery
