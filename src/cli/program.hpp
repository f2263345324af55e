// The program from its arguments to its exit status: picks the command, fills its settings, runs
// it and reports its failure.
#pragma once

#include <string>
#include <vector>

namespace wick::cli {

// `arguments` follow the program's name.
int run_program(std::vector<std::string> arguments);

}  // namespace wick::cli
