// Finds what a mistyped name most likely meant. Any thread. Compares the first 128 bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace wick {

// Empty only when there are no candidates. Case is ignored, and a candidate that contains the
// name, as "shop/cart" contains "cart", counts as one edit away.
std::string nearest(std::string_view name, std::span<const std::string> candidates);

}  // namespace wick
