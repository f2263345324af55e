#include "application/launch.hpp"

#include "application/names.hpp"

namespace wick::application {

std::string Invocation::variable(std::string_view name) const {
  for (const std::string_view entry : split(environment, '\0')) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      return std::string(entry.substr(name.size() + 1));
  }
  return {};
}

bool is_loader(std::string_view path) {
  const std::string_view name = base_name(path);
  return (name.starts_with("ld-") || name.starts_with("ld.")) && name.find(".so") != name.npos;
}

Words after_loader(Words arguments) {
  constexpr std::string_view with_a_value =
      "--argv0 --audit --glibc-hwcaps-mask --glibc-hwcaps-prepend --inhibit-rpath --library-path "
      "--preload";
  size_t at = 1;
  while (at < arguments.size() && arguments[at].starts_with("--"))
    at += is_among(arguments[at], with_a_value) ? 2 : 1;
  return arguments.subspan(std::min(at, arguments.size()));
}

}  // namespace wick::application
