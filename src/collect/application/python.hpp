// Where a Python application's files are, by the interpreter's own rules for finding a module.
#pragma once

#include "application/code_files.hpp"
#include "application/reading.hpp"

namespace wick::application {

// Sets the target and the name from a server's "shop.wsgi:app". False if that is no module.
bool set_python_app(Launch& launch, std::string_view app);

Reading read_python(CodeFiles& files, Launch launch);

}  // namespace wick::application
