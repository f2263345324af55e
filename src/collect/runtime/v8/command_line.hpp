// Which script a command line of Node.js runs. No option's value ever becomes a name.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::v8 {

std::optional<EntryPoint> find_program(std::span<const std::string> arguments);

}  // namespace wick::runtime::v8
