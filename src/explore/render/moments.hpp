// Moments as text and as JSON. Any thread.
#pragma once

#include "query/moments.hpp"
#include "terminal/terminal.hpp"

namespace wick::render {

std::string text_moments(const query::Moments& moments, const Terminal& terminal);
std::string json_moments(const query::Moments& moments);

}  // namespace wick::render
