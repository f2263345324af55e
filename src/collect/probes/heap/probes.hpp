// The probes for memory that need no help from a runtime. See docs/reference/memory.md.
#pragma once

#include "sampler/probe_host.hpp"

namespace wick::heap {

[[nodiscard]] Result<std::unique_ptr<sampler::Probe>> make_growth_probe(sampler::ProbeHost& host);

// `alloc` and `inuse` of every process but Go's. Where malloc cannot be followed, as with no scope,
// the probe gives only gaps, since Go's processes can do without.
std::unique_ptr<sampler::Probe> make_malloc_probe(sampler::ProbeHost& host);

}  // namespace wick::heap
