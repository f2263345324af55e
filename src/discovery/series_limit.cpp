#include "discovery/series_limit.hpp"

#include "base/log.hpp"

namespace wick::discovery {
namespace {

constexpr Duration series_lifetime = std::chrono::hours(1);
constexpr Duration busy_cpu = std::chrono::seconds(1);

}  // namespace

void SeriesLimit::begin_window(SteadyTime now) {
  now_ = now;
  std::erase_if(last_used_, [&](const auto& each) { return each.second + series_lifetime < now; });
}

// Brief programs can fill only half, so a flood of them leaves room for a new service's name, and a
// flood of containers for whatever is burning CPU.
Labels SeriesLimit::place(const Labels& labels, Duration cpu) {
  const size_t all = limit_ - 1;  // the last is for `rest`
  if (admit(labels, cpu >= busy_cpu ? all : limit_ / 2)) return labels;
  if (now_ >= next_warning_) {
    log::warning(
        "there are {} series, so new ones that use little CPU lose their version and pod, or go "
        "under the service \"other\"; exclude or rename one-off programs, or raise --max-series",
        last_used_.size());
    next_warning_ = now_ + series_lifetime;
  }

  Labels fewer = labels;
  fewer.erase("version");
  fewer.erase("pod");
  fewer.insert(common_.begin(), common_.end());
  const bool is_service = labels.contains("unit") || labels.contains("container");
  if (admit(fewer, is_service ? limit_ * 3 / 4 : 0)) return fewer;

  Labels rest = common_;
  rest.try_emplace("service_name", "other");
  const auto project = labels.find("project");
  if (project == labels.end()) return rest;
  // A project decides who may read a profile.
  Labels in_project = rest;
  in_project["project"] = project->second;
  return in_project == rest || admit(in_project, all) ? in_project : rest;
}

bool SeriesLimit::admit(const Labels& labels, size_t room) {
  std::string text;
  for (const auto& [key, value] : labels)
    text.append(key).append(1, '\0').append(value).append(1, '\0');
  const uint64_t hash = std::hash<std::string>()(text);
  if (!last_used_.contains(hash) && last_used_.size() >= room) return false;
  last_used_[hash] = now_;
  return true;
}

}  // namespace wick::discovery
