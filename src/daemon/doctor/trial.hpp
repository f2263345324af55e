// Runs the real sampler for a moment, since only that shows what seccomp, a security module or the
// verifier allows. Nothing is stored or sent. One thread, and once: it blocks the stop signals.
#pragma once

#include <vector>

#include "agent/session.hpp"
#include "status/report.hpp"

namespace wick::doctor {

// Samples nothing but this process.
Finding try_sampler(const sampler::Options& host);

// Samples the processes of `options` for its duration. `running` is the agent's report, or null.
std::vector<Finding> try_targets(const agent::SessionOptions& options,
                                 const status::Report* running);

}  // namespace wick::doctor
