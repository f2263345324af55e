#include "discovery/series_limit.hpp"

#include "base/log.hpp"

namespace wick::discovery {
namespace {

constexpr Duration series_lifetime = std::chrono::hours(1);
constexpr Duration busy_cpu = std::chrono::seconds(1);

}  // namespace

void SeriesLimit::begin_window(SteadyTime now) {
  now_ = now;
  std::erase_if(used_, [&](const auto& each) {
    const bool is_over = each.second.last + series_lifetime < now;
    brief_ -= is_over && each.second.is_brief ? 1 : 0;
    return is_over;
  });
}

// Brief programs can fill only a quarter, so a flood of them leaves room for a new service's
// labels, and a flood of containers for a service's name and for whatever is burning CPU.
Labels SeriesLimit::place(const Labels& labels, Duration cpu,
                          const std::function<bool()>& is_running) {
  const size_t all = limit_ - 1;  // the last is for `rest`
  if (admit(labels, cpu >= busy_cpu ? all : 0)) return labels;
  if (is_running() ? admit(labels, limit_ * 3 / 4)
                   : brief_ < limit_ / 4 && admit(labels, limit_ / 2, true)) {
    return labels;
  }
  if (now_ >= next_warning_) {
    log::warning(
        "there are {} series, so new ones that use little CPU lose their version and pod, or go "
        "under the service \"other\"; exclude or rename one-off programs, or raise --max-series",
        used_.size());
    next_warning_ = now_ + series_lifetime;
  }

  Labels fewer = labels;
  fewer.erase("version");
  fewer.erase("service_git_ref");
  fewer.erase("pod");
  fewer.insert(common_.begin(), common_.end());
  const bool is_service = labels.contains("unit") || labels.contains("container");
  if (admit(fewer, is_service ? limit_ * 7 / 8 : 0)) return fewer;

  Labels rest = common_;
  rest.try_emplace("service_name", "other");
  const auto project = labels.find("project");
  if (project == labels.end()) return rest;
  // A project decides who may read a profile.
  Labels in_project = rest;
  in_project["project"] = project->second;
  return in_project == rest || admit(in_project, all) ? in_project : rest;
}

bool SeriesLimit::admit(const Labels& labels, size_t room, bool is_brief) {
  std::string text;
  for (const auto& [key, value] : labels)
    text.append(key).append(1, '\0').append(value).append(1, '\0');
  const uint64_t hash = std::hash<std::string>()(text);
  if (!used_.contains(hash) && used_.size() >= room) return false;
  const auto [use, is_new] = used_.try_emplace(hash, Use{now_, is_brief});
  use->second.last = now_;
  brief_ += is_new && is_brief ? 1 : 0;
  return true;
}

}  // namespace wick::discovery
