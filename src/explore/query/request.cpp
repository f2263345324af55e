#include "query/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "query/window_bounds.hpp"

namespace wick::query {

using namespace std::chrono_literals;

Gate::Gate(const ProfileSource& source, const Plans& plans, const std::set<std::string>* projects)
    : source_(source),
      plans_(plans),
      projects_(projects),
      now_(std::chrono::ceil<std::chrono::seconds>(wall_now())) {}

Result<Selector> Gate::selector(const Request& request) const {
  Selector selector{request.service, request.type, request.labels};
  selector.is_exact = request.is_exact;
  if (selector.is_exact && !source_.has_samples_at_hand())
    return Failure(source_.windows(selector, {}).error());
  if (selector.is_exact && selector.type_or_cpu().is_level())
    return fail(ErrorKind::Invalid,
                "--exact does not apply to {}, which is read once in each window",
                selector.type_or_cpu().text());
  if (const auto named = selector.labels.extract(std::string(service_label))) {
    if (!selector.service.empty() && selector.service != named.mapped()) {
      return fail(ErrorKind::Invalid, "the service and --label name different services");
    }
    selector.service = named.mapped();
  }
  if (source_.is_file() && selector.is_exact && request.around.empty() &&
      request.range.from.empty() && request.range.to.empty()) {
    selector.range = {WallTime(), now_ + 24h};
    return selector;
  }
  if (request.around.empty()) {
    RangeRequest range = request.range;
    if (!request.range_given && range.length == default_range_length) {
      const bool has_one_project = projects_ != nullptr && projects_->size() == 1;
      const Plan& plan = plans_.of(has_one_project ? *projects_->begin()
                                                   : label_value(selector.labels, project_label));
      // Nobody knows when a request ran by its id.
      range.length =
          std::min<Duration>(selector.names_request() ? 24h : default_range_length, plan.retention);
    }
    selector.range = TRY(resolve_range(range, now_));
    return selector;
  }
  const auto moment = parse_time(request.around, now_);
  if (!moment) return with_context(moment.error(), "--around");
  const Duration half = request.window.value_or(default_range_length) / 2;
  selector.range = {std::chrono::floor<std::chrono::seconds>(*moment - half),
                    std::chrono::ceil<std::chrono::seconds>(*moment + half)};
  if (selector.is_exact) selector.range = {*moment - half, *moment + half};
  if (selector.range.from < now_) selector.range.to = std::min(selector.range.to, now_);
  return selector;
}

Result<Selector> Gate::authorize(Selector selector) const {
  std::string project = label_value(selector.labels, project_label);
  if (projects_ != nullptr) {
    if (project.empty() && projects_->size() != 1) {
      return fail(ErrorKind::Invalid, "this token is for several projects; give one of {}",
                  fmt::join(*projects_, ", "));
    }
    if (project.empty()) project = *projects_->begin();
    if (!projects_->contains(project)) {
      return fail(ErrorKind::Unauthorized, "this token is not for project \"{}\"", project);
    }
    selector.labels[std::string(project_label)] = project;
    selector.confined = true;
  }
  for (std::string& value : selector.labels | std::views::values) {
    if (value == absent_value) value.clear();
  }
  if (!source_.is_file()) selector.plan = plans_.of(project);
  return selector;
}

Result<Selector> Gate::admit(Selector selector) const {
  selector = TRY(authorize(std::move(selector)));
  if (!selector.plan) return selector;
  const std::string project = label_value(selector.labels, project_label);
  if (!selector.plan->allows(selector.range, now_)) {
    return selector.plan->refuse(selector.range, now_, project);
  }
  if (selector.range.to > now_ + 24h * 31) {
    return fail(ErrorKind::Invalid, "the range ends at {}, over a month from now",
                format_utc(selector.range.to));
  }
  if (project.empty()) TRY(check_other_plans(selector));
  return selector;
}

Result<Selector> Gate::admit(const Request& request) const {
  Selector admitted = TRY(admit(TRY(selector(request))));
  if (source_.is_file() || admitted.is_exact || admitted.names_request()) return admitted;
  if (request.around.empty() && request.range.from.empty() && request.range.to.empty()) {
    admitted.range = admitted.range.earlier_by(TRY(time_not_stored(request, admitted)));
    return admitted;
  }
  if (request.around.empty()) return without_open_window(request, std::move(admitted));
  // A trace span is far shorter than the window that holds its samples.
  admitted.range = TRY(range_covering(source_, admitted, TRY(parse_time(request.around, now_))));
  if (admitted.range.from < now_) admitted.range.to = std::min(admitted.range.to, now_);
  return without_open_window(request, TRY(admit(std::move(admitted))));
}

Result<Selector> Gate::without_open_window(const Request& request, Selector admitted) const {
  if (admitted.range.to != now_ || !request.range.to.empty() || source_.is_file() ||
      admitted.is_exact)
    return admitted;
  const WallTime end = TRY(stored_until(source_, admitted, now_));
  if (end > admitted.range.from) admitted.range.to = end;
  return admitted;
}

Result<Duration> Gate::time_not_stored(const Request& request, const Selector& admitted) const {
  if (!request.range.from.empty() || !request.range.to.empty() || admitted.range.to != now_ ||
      source_.is_file()) {
    return Duration();
  }
  const Duration lag = now_ - TRY(stored_until(source_, admitted, now_));
  const auto allows = [&](const Plan& plan) {
    return plan.allows(admitted.range.earlier_by(lag), now_);
  };
  const bool is_allowed = allows(admitted.plan.value_or(Plan())) &&
                          (admitted.labels.contains(project_label) ||
                           std::ranges::all_of(plans_.by_project | std::views::values, allows));
  return is_allowed ? lag : Duration();
}

// Leaving out the project must not reach what its shorter plan has put out of reach.
Result<void> Gate::check_other_plans(const Selector& selector) const {
  std::map<Duration, std::set<std::string>> shorter;
  for (const auto& [project, plan] : plans_.by_project) {
    if (!plan.allows(selector.range, now_)) shorter[plan.retention].insert(project);
  }
  for (const auto& [retention, projects] : shorter) {
    Selector expired = selector;
    expired.range.to = std::min(expired.range.to, now_ - retention);
    const Sums sums = TRY(source_.sums(expired, 24h, {std::string(project_label)}));
    for (const auto& [group, points] : sums.groups()) {
      const std::string project = label_value(group, project_label);
      if (projects.contains(project))
        return plans_.of(project).refuse(selector.range, now_, project);
    }
  }
  return {};
}

}  // namespace wick::query
