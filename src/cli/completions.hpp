// Shell completions, made from the commands' own settings. What a value completes to follows from
// how help shows it: FILE, DIR, PATH, or lower-case words with bars between them.
#pragma once

#include <string>

namespace wick::cli {

std::string bash_completions();
std::string zsh_completions();
std::string fish_completions();

}  // namespace wick::cli
