// The version of Linux that a kernel was made from.
#pragma once

#include <sys/utsname.h>

#include <array>
#include <string_view>

namespace wick::sampler {

using KernelVersion = std::array<unsigned, 3>;

utsname this_kernel();

// From uname's release and version.
KernelVersion kernel_version(std::string_view release, std::string_view version);

// Whether BPF maps count against RLIMIT_MEMLOCK, as they do before Linux 5.11.
bool counts_maps_as_locked();

}  // namespace wick::sampler
