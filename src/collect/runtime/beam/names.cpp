#include "runtime/beam/names.hpp"

#include <fmt/format.h>

namespace wick::runtime::beam {

std::string function_name_of(std::string_view module, std::string_view function, uint64_t arity) {
  constexpr std::string_view elixir = "Elixir.";
  const std::string scope = module.starts_with(elixir)
                                ? fmt::format("{}.", module.substr(elixir.size()))
                                : fmt::format("{}:", module);
  // "-total/1-fun-0-" or "-total/1-lc$^0/1-0-", whose numbers change with the code around them.
  const size_t end = function.find('-', function.find('/'));
  if (!function.starts_with('-') || end == std::string_view::npos)
    return fmt::format("{}{}/{}", scope, function, arity);
  return fmt::format("{}{}.{{lambda}}", scope, function.substr(1, end - 1));
}

}  // namespace wick::runtime::beam
