// The settings that say where queries read from and how far back. A caller of the API sets none.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "cli/command.hpp"
#include "pyroscope/server.hpp"
#include "query/source.hpp"

namespace wick::cli {

struct Backend {
  std::unique_ptr<query::ProfileSource> source;
  query::Plans plans;
};

class SourceFlags {
 public:
  void declare(Settings& settings);

  // The file if one is given, else the server if one is set, else local history.
  [[nodiscard]] Result<Backend> open(const Settings& settings) const;

  // Whether it takes credentials or permissions that some user of this host lacks.
  [[nodiscard]] Result<bool> is_restricted() const;
  // Never for a server, since Wick cannot tell who else has its credentials.
  bool is_readable_by(uid_t user) const;

  const std::string& file() const { return file_; }

 private:
  struct NamedPlan {
    query::Plan plan;
    std::vector<std::string> projects;
  };

  std::string local_path() const;  // empty for a server
  Result<query::Plans> plans(const Settings& settings) const;

  std::string file_;
  // Someone is waiting, unlike at a push.
  pyroscope::ServerOptions server_{.timeout = std::chrono::seconds(20)};
  std::string state_dir_{default_state_dir};
  query::Plan standard_;
  std::deque<NamedPlan> named_;
};

}  // namespace wick::cli
