// Decides the labels of a process, and keeps the number of series in bounds. The collector's
// thread. Remembers 1,024 programs, so that one more process of a known program reads no file and
// tries no rule.
#pragma once

#include <memory>
#include <string>

#include "agent/raw_window.hpp"
#include "base/lru.hpp"
#include "discovery/identity.hpp"
#include "discovery/series_limit.hpp"
#include "sampler/sink.hpp"

namespace wick::agent {

using Identity = std::shared_ptr<const discovery::Identity>;

bool is_gone(uint32_t pid);

// Whether it is called as an interpreter is, whose runtime may be in a library not yet loaded.
bool is_launcher(const discovery::Program& program);

class Labeller {
 public:
  Labeller(discovery::Options options, int64_t period_ns,
           std::shared_ptr<sandbox::Sandbox> sandbox);

  // Whether reconfigure() can take these: they name the same files and pod.
  bool finds_same_places(const discovery::Options& options) const;
  void reconfigure(discovery::Options options, int64_t period_ns);

  // `before` is what the same process had so far, if anything.
  Identity label(const sampler::ProcessInfo& process, const Identity& before = nullptr);

  // For one whose description has not come.
  Identity label_unknown(std::string_view name);

  std::shared_ptr<const discovery::Place> find_place(const sampler::ProcessInfo& process);
  Identity identify(std::shared_ptr<const discovery::Place> place, discovery::Program program);

  // For a process that has turned out to be an interpreter.
  Identity with_runtime(const Identity& before, const sampler::HostedProgram& hosted);

  // Merges the series that are over the limit into others, and notes that among the gaps.
  void limit_series(RawWindow& window);

 private:
  discovery::Places places_;
  discovery::Options options_;
  discovery::SeriesLimit series_;
  Duration period_;
  Lru<std::string, Identity> identities_{1024};
  // For a process seen only while it is loaded or torn down, by its name and place.
  Lru<std::string, Identity> last_seen_{1024};
};

}  // namespace wick::agent
