#include "sampler/kernel_version.hpp"

#include <charconv>

#include "base/text.hpp"

namespace wick::sampler {

utsname this_kernel() {
  utsname kernel{};
  uname(&kernel);
  return kernel;
}

KernelVersion kernel_version(std::string_view release, std::string_view version) {
  // Debian's release holds an ABI number where the patch level would be.
  constexpr std::string_view debian = " Debian ";
  const size_t package = version.find(debian);
  if (package != std::string_view::npos) {
    release = split(version.substr(package + debian.size()), ' ').front();
    release.remove_prefix(release.find(':') + 1);  // Raspberry Pi OS has an epoch: "1:6.1.21-1"
  }
  KernelVersion numbers{};
  const auto parts = split(release, '.');
  for (size_t i = 0; i < numbers.size() && i < parts.size(); ++i) {
    std::from_chars(parts[i].begin(), parts[i].end(), numbers[i]);
  }
  return numbers;
}

bool counts_maps_as_locked() {
  const utsname kernel = this_kernel();
  return kernel_version(kernel.release, kernel.version) < KernelVersion{5, 11, 0};
}

}  // namespace wick::sampler
