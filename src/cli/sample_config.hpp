// A configuration file with every key of the two services commented out, made from their settings.
#pragma once

#include <string>

namespace wick::cli {

std::string sample_config();

}  // namespace wick::cli
