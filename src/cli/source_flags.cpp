#include "cli/source_flags.hpp"

#include "cli/server_flags.hpp"
#include "history/access.hpp"
#include "pyroscope/credentials.hpp"
#include "query/file_source.hpp"
#include "query/history_source.hpp"
#include "query/pyroscope_source.hpp"

namespace wick::cli {
namespace {

void declare_retention(Settings& settings, query::Plan& plan) {
  settings.duration("retention", plan.retention, std::chrono::seconds(1), std::chrono::days(3650),
                    "How far back a query may reach");
}

}  // namespace

void SourceFlags::declare(Settings& settings) {
  settings.text("file", file_, "Read this pprof or folded file; - is standard input")
      .shown_as("FILE");
  settings.text("state-dir", state_dir_, "Read the agent's history here, if no server is set")
      .shown_as("DIR");
  declare_server_flags(settings, server_);
  declare_retention(settings, standard_);
  settings.text("tier", standard_.tier, "The name of that retention, or of a configured plan")
      .shown_as("NAME");
  settings.tables("plan", [this](std::string_view name, Settings& table) {
    NamedPlan& named = named_.emplace_back(NamedPlan{{std::string(name), {}}});
    declare_retention(table, named.plan);
    table.list("projects", named.projects, "The projects on this plan");
  });
}

Result<query::Plans> SourceFlags::plans(const Settings& settings) const {
  query::Plans plans{standard_};
  for (const auto& [plan, projects] : named_) {
    if (plan.tier.empty() || plan.retention == Duration::zero()) {
      return fail(ErrorKind::Invalid,
                  "each plan needs a name and a retention: [plan.NAME] retention = \"168h\"");
    }
    if (plan.tier == standard_.tier && !settings.given("retention")) plans.standard = plan;
    for (const std::string& project : projects) {
      const auto [known, added] = plans.by_project.emplace(project, plan);
      if (added || known->second.tier == plan.tier) continue;
      return fail(ErrorKind::Invalid, "project \"{}\" is on two plans, {} and {}", project,
                  known->second.tier, plan.tier);
    }
  }
  return plans;
}

std::string SourceFlags::local_path() const {
  if (!file_.empty()) return file_;
  return server_.url.empty() ? state_dir_ + "/history" : "";
}

Result<bool> SourceFlags::is_restricted() const {
  if (!local_path().empty()) return !history::is_open_to(std::nullopt, local_path());
  return pyroscope::has_credentials(TRY(pyroscope::validate(server_)));
}

bool SourceFlags::is_readable_by(uid_t user) const {
  if (local_path().empty()) return false;
  return user == 0 || user == geteuid() || history::is_open_to(user, local_path());
}

Result<Backend> SourceFlags::open(const Settings& settings) const {
  // An unset variable in a script must not turn into a profile of something else.
  if (settings.origin("file") == Origin::CommandLine && file_.empty()) {
    return fail(ErrorKind::Invalid, "--file is empty");
  }
  Backend backend{nullptr, TRY(plans(settings))};
  if (!file_.empty()) {
    backend.source = std::make_unique<query::FileSource>(file_);
  } else if (server_.url.empty()) {
    backend.source = std::make_unique<query::HistorySource>(state_dir_);
  } else {
    backend.source = std::make_unique<query::PyroscopeSource>(TRY(pyroscope::validate(server_)));
  }
  return backend;
}

}  // namespace wick::cli
