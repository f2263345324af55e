// A few strings from a JSON document. No tree is built, so the rest, which in a runtime's files
// includes a container's variables and arguments, is not kept. Any thread.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace wick::discovery {

using JsonFields = std::map<std::string_view, std::string>;

// A path is keys joined by '|', as in "Config|Image"; of an array it gives the first string, or
// with "Env|NAME=" the rest of the one that starts so. Reads the first value in `text`, and gives
// nothing if that is not JSON or is nested over 64 deep.
JsonFields pick_json(std::string_view text, std::initializer_list<std::string_view> paths);

}  // namespace wick::discovery
