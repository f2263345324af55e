// Where a Node.js application's files are: in the package that holds its script.
#pragma once

#include "application/code_files.hpp"
#include "application/reading.hpp"

namespace wick::application {

Reading read_node(CodeFiles& files, const Launch& launch);

}  // namespace wick::application
