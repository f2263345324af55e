#include "heap/libraries.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <gnu/libc-version.h>

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "debuginfo/symbol_table.hpp"
#include "elf/paged_reader.hpp"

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

std::string locate_library(std::string_view name, std::string_view folders,
                           const std::string& program) {
  if (name.find('/') != std::string_view::npos) return std::string(name);
  for (const std::string_view folder : split(folders, ':')) {
    std::string path = fmt::format("{}/{}", folder, name);
    constexpr std::string_view origin = "$ORIGIN";
    if (path.starts_with(origin)) {
      path.replace(0, origin.size(), (std::filesystem::path(".") / program).parent_path());
    }
    if (access(path.c_str(), R_OK) == 0) return path;
  }
  return {};
}

}  // namespace

std::vector<std::string> likely_allocators(const elf::ElfFile& program, const std::string& path) {
  const elf::Segment* loader = program.segment(PT_INTERP);
  const elf::Section* dynamic = program.section(".dynamic");
  const elf::Section* strings = program.section(".dynstr");
  if (loader == nullptr || dynamic == nullptr || strings == nullptr) return {};
  elf::PagedReader reader(program, 4 << 20);
  const auto text_at = [&reader](uint64_t offset) {
    return std::string(ByteReader(reader.bytes(offset, longest_library_path)).c_string());
  };

  std::string names = own_variable("LD_PRELOAD");
  std::ranges::replace(names, ' ', ':');
  std::string folders = own_variable("LD_LIBRARY_PATH");
  debuginfo::for_each_record<Elf64_Dyn>(
      program.fd(), dynamic->offset, std::min<uint64_t>(dynamic->size, 64 << 10),
      [&](const Elf64_Dyn& entry) {
        const bool is_folders = entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH;
        if (!is_folders && entry.d_tag != DT_NEEDED) return;
        (is_folders ? folders : names) += ":" + text_at(strings->offset + entry.d_un.d_val);
      });
  folders += ":/usr/local/lib:" + system_library_folder();

  std::vector<std::string> files = {text_at(loader->offset)};
  for (const std::string_view name : split(names, ':')) {
    if (files.size() < max_likely_libraries && name.find("alloc") != std::string_view::npos) {
      files.push_back(locate_library(name, folders, path));
    }
  }
  return files;
}

}  // namespace wick::heap
