#include "heap/libraries.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "debuginfo/symbol_table.hpp"
#include "elf/paged_reader.hpp"

namespace wick::heap {

// What a program asks of its loader. Each item of the two lists follows a colon.
struct Needs {
  std::string loader;
  std::string names;
  std::string folders;
};

}  // namespace wick::heap

template <>
inline constexpr auto wick::sandbox::fields<wick::heap::Needs> =
    std::tuple(&wick::heap::Needs::loader, &wick::heap::Needs::names, &wick::heap::Needs::folders);

namespace wick::heap {
namespace {

constexpr size_t max_likely_libraries = 8;
constexpr uint64_t longest_library_path = 4096;

std::string own_variable(const char* name) {
  const char* value = getenv(name);
  return value != nullptr ? value : "";
}

std::string system_library_folder() {
  Dl_info found{};
  if (dladdr(gnu_get_libc_version(), &found) == 0) return {};
  return std::filesystem::path(found.dli_fname).parent_path();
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
    std::string path = fmt::format("{}/{}", folder, name);
    constexpr std::string_view origin = "$ORIGIN";
    if (path.starts_with(origin)) {
      path.replace(0, origin.size(), (std::filesystem::path(".") / program).parent_path());
    }
    if (Fd found = locate_from_here(path, reader)) return found;
  }
  return {};
}

std::optional<Needs> read_needs(sandbox::Files files) {
  const auto program = elf::ElfFile::open(files[0]);
  if (!program || program->section(".go.buildinfo") != nullptr) return std::nullopt;
  const elf::Segment* loader = program->segment(PT_INTERP);
  const elf::Section* dynamic = program->section(".dynamic");
  const elf::Section* strings = program->section(".dynstr");
  if (loader == nullptr || dynamic == nullptr || strings == nullptr) return Needs();
  elf::PagedReader reader(*program, 4 << 20);
  const auto text_at = [&reader](uint64_t offset) {
    return std::string(ByteReader(reader.bytes(offset, longest_library_path)).c_string());
  };
  Needs needs{text_at(loader->offset)};
  debuginfo::for_each_record<Elf64_Dyn>(
      program->fd(), dynamic->offset, std::min<uint64_t>(dynamic->size, 64 << 10),
      [&](const Elf64_Dyn& entry) {
        const bool is_folders = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
        if (!is_folders && entry.d_tag != DT_NEEDED) return;
        (is_folders ? needs.folders : needs.names) +=
            ":" + text_at(strings->offset + entry.d_un.d_val);
      });
  return needs;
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
    names += needs->names;
    const std::string folders =
        fmt::format("{}{}:/usr/local/lib:{}", own_variable("LD_LIBRARY_PATH"), needs->folders,
                    system_library_folder());
    for (const std::string_view name : split(names, ':')) {
      if (files.size() < max_likely_libraries && name.find("alloc") != std::string_view::npos) {
        files.push_back(locate_library(name, folders, program, reader));
      }
    }
  }
  files.push_back(std::move(own));
  return files;
}

}  // namespace wick::heap
