// The shared libraries that a compiled program brings along, and that so belong to its version.
// They are found as the dynamic loader finds them, at most 256, and never in the system's folders.
#pragma once

#include "application/code_files.hpp"
#include "application/reading.hpp"
#include "elf/dependencies.hpp"

namespace wick::application {

// Whether a program can have such libraries, by its file alone.
OwnLibraries own_libraries_of(const elf::Dependencies& dependencies);

// Whether the file came with the distribution.
bool is_in_system(std::string_view path);

// Nothing if the program has no way to find a library of its own.
std::optional<Launch> native_launch(const Invocation& invocation, OwnLibraries libraries);

// For Target::Libraries, the version is empty if there are none.
Reading read_native(CodeFiles& files, const Launch& launch);

}  // namespace wick::application

template <>
inline constexpr auto wick::sandbox::fields<wick::elf::Dependencies> =
    std::tuple(&wick::elf::Dependencies::loader, &wick::elf::Dependencies::libraries,
               &wick::elf::Dependencies::run_path, &wick::elf::Dependencies::precedes_variable);
