// Takes the walkers of absent runtimes out of a BPF object. libbpf gives the kernel every function
// that a call names, and the verifier's first passes go over dead code too. So those calls are made
// to name an empty function instead.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wick::sampler {

// `object` is one of Wick's own, and so is trusted. `kept` has one bit for each wick_runtime_kind.
std::string unlink_walkers(std::string_view object, uint64_t kept);

}  // namespace wick::sampler
