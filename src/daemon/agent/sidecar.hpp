// The agent in an application's pod, where a container that ends takes the pod out of service. The
// agent is a child of a process that outlives its failures. Call before any thread exists.
#pragma once

#include <functional>
#include <string>

#include "base/result.hpp"

namespace wick::agent {

// Calls `run_agent` in a new process, and again whenever that ends, until a signal says stop.
// Between tries, `wick status` shows why the last one ended.
[[nodiscard]] Result<> keep_agent_up(const std::string& state_dir,
                                     const std::function<Result<int>()>& run_agent);

// Until the agent samples or has failed, and for at most 20 s.
void await_agent(const std::string& state_dir);

}  // namespace wick::agent
