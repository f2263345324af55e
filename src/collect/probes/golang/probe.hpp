// `threads`, `alloc` and `inuse` for the Go processes in scope, read from their memory as each
// window closes, and more often from those that may end before it does. The collector's thread.
// Follows at most 2,048 processes, with 1,048,576 buckets and 131,072 cached addresses among them.
#pragma once

#include <memory>

#include "sampler/probe_host.hpp"

namespace wick::golang {

inline constexpr TypeSet probed_types = {ProfileType::Threads, ProfileType::Alloc,
                                         ProfileType::InUse};

std::unique_ptr<sampler::Probe> make_probe(sampler::ProbeHost& host);

}  // namespace wick::golang
