// The probes for memory that need no help from a runtime. See docs/reference/memory.md.
#pragma once

#include "sampler/census.hpp"

namespace wick::heap {

[[nodiscard]] Result<std::unique_ptr<sampler::Probe>> make_growth_probe(sampler::Sampler& sampler);

// `alloc` and `inuse` of every process but Go's. Where malloc cannot be followed, as with no scope,
// the probe gives only gaps, since Go's processes can do without.
std::unique_ptr<sampler::Probe> make_malloc_probe(sampler::Sampler& sampler,
                                                  std::shared_ptr<sampler::Census> census);

}  // namespace wick::heap
