// How Erlang and Elixir spell a function.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wick::runtime::beam {

// "cart:total/1" or "Shop.Cart.total/1". An anonymous function or a comprehension follows the one
// that it is written in, as in "cart:total/1.{lambda}".
std::string function_name_of(std::string_view module, std::string_view function, uint64_t arity);

}  // namespace wick::runtime::beam
