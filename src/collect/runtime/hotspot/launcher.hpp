// What the `java` launcher was asked to run.
#pragma once

#include "runtime/runtime.hpp"

namespace wick::runtime::hotspot {

// The main class, module, jar or source file. Nothing for another launcher, such as javac.
std::optional<EntryPoint> find_program(std::span<const std::string> arguments);

}  // namespace wick::runtime::hotspot
