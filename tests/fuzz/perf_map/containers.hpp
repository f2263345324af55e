// The parsers of src/collect/discovery. An input's first byte chooses one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wick::fuzz {

std::vector<std::string> container_seeds();
void read_container_text(std::string_view input);

}  // namespace wick::fuzz
