// The files of an application for .NET or for Erlang's VM.
#pragma once

#include "application/code_files.hpp"
#include "application/reading.hpp"

namespace wick::application {

Reading read_assemblies(CodeFiles& files, const Launch& launch);
Reading read_beam_modules(CodeFiles& files, const Launch& launch);

}  // namespace wick::application
