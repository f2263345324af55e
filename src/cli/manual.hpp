// The manual page wick(1), made from the commands' own settings.
#pragma once

#include <string>

namespace wick::cli {

std::string manual_page();

}  // namespace wick::cli
