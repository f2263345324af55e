// The files of an application in PHP, Ruby or Perl.
#pragma once

#include "application/code_files.hpp"
#include "application/reading.hpp"

namespace wick::application {

Reading read_scripts(CodeFiles& files, const Launch& launch);

}  // namespace wick::application
