// Crashes, OOM kills and throttling, as samples of types of their own. Remembers 4,096 cgroups, and
// 256 processes that are ending.
#pragma once

#include "sampler/probe_host.hpp"

namespace wick::events {

// Where the kernel refuses its program it warns, and records only throttling.
std::unique_ptr<sampler::Probe> make_probe(sampler::ProbeHost& host);

}  // namespace wick::events
