// A Java application's files: all that is on its class path.
#pragma once

#include "application/code_files.hpp"
#include "application/reading.hpp"

namespace wick::application {

Reading read_java(CodeFiles& files, const Launch& launch);

}  // namespace wick::application
