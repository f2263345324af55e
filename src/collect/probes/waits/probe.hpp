// The types offcpu, wall, contention and threads.
#pragma once

#include "sampler/census.hpp"

namespace wick::waits {

[[nodiscard]] Result<std::unique_ptr<sampler::Probe>> make_probe(
    sampler::ProbeHost& host, const std::shared_ptr<sampler::Census>& census);

}  // namespace wick::waits
