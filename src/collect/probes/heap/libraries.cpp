#include "heap/libraries.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "application/native.hpp"
#include "base/text.hpp"

namespace wick::heap {
namespace {

constexpr size_t max_likely_libraries = 8;

std::string own_variable(const char* name) {
  const char* value = getenv(name);
  return value != nullptr ? value : "";
}

// Where the loader really is, since Wick itself may be static and have no C library's file.
std::string system_library_folder(const Fd& loader) {
  std::error_code error;
  const std::string link = fmt::format("/proc/self/fd/{}", loader.get());
  return std::filesystem::read_symlink(link, error).parent_path();
}

bool may_allocate(std::string_view library) {
  return library == "libc.so.6" || library.find("alloc") != std::string_view::npos;
}

Fd locate_from_here(const std::string& path, sandbox::Reader& reader) {
  const Fd root = open_file("/", O_PATH).value_or(Fd());
  std::error_code error;
  return reader.locate(root.get(), std::filesystem::absolute(path, error)).value_or(Fd());
}

Fd locate_library(std::string_view name, std::string_view folders, const std::string& program,
                  sandbox::Reader& reader) {
  if (name.find('/') != std::string_view::npos) return locate_from_here(std::string(name), reader);
  for (const std::string_view folder : split(folders, ':')) {
    const std::string origin = (std::filesystem::path(".") / program).parent_path();
    const std::string path = fmt::format("{}/{}", elf::with_origin(folder, origin), name);
    if (Fd found = locate_from_here(path, reader)) return found;
  }
  return {};
}

std::optional<elf::Dependencies> read_needs(sandbox::Files files) {
  const auto program = elf::ElfFile::open(files[0]);
  if (!program || program->section(".go.buildinfo") != nullptr) return std::nullopt;
  return elf::dependencies_of(*program);
}

}  // namespace

std::vector<Fd> likely_allocators(const std::string& program, sandbox::Reader& reader) {
  Fd own = locate_from_here(program, reader);
  const auto needs = reader.run(sandbox::in_parser<read_needs>({own.get()})).value_or(std::nullopt);
  if (!needs) return {};
  std::vector<Fd> files;
  if (!needs->loader.empty()) {
    files.push_back(locate_from_here(needs->loader, reader));
    std::string names = own_variable("LD_PRELOAD");
    std::ranges::replace(names, ' ', ':');
    names += fmt::format(":{}", fmt::join(needs->libraries, ":"));
    const std::string folders =
        fmt::format("{}:{}:/usr/local/lib:{}:/usr/lib", own_variable("LD_LIBRARY_PATH"),
                    fmt::join(needs->run_path, ":"), system_library_folder(files.front()));
    for (const std::string_view name : split(names, ':')) {
      if (files.size() < max_likely_libraries && may_allocate(name)) {
        files.push_back(locate_library(name, folders, program, reader));
      }
    }
  }
  files.push_back(std::move(own));
  return files;
}

}  // namespace wick::heap
