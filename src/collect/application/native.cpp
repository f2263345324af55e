#include "application/native.hpp"

#include <algorithm>

#include "application/names.hpp"
#include "elf/contents_id.hpp"

namespace wick::application {

struct Linked {
  std::string id;
  elf::Dependencies needs;
};

}  // namespace wick::application

template <>
inline constexpr auto wick::sandbox::fields<wick::application::Linked> =
    std::tuple(&wick::application::Linked::id, &wick::application::Linked::needs);

namespace wick::application {
namespace {

constexpr size_t max_own_libraries = 256;

Linked read_linked(sandbox::Files files) {
  const auto file = elf::ElfFile::open(files[0]);
  return file ? Linked{elf::contents_id(*file), elf::dependencies_of(*file)} : Linked();
}

bool comes_with_compiler(std::string_view library) {
  return is_loader(library) ||
         is_among(library.substr(0, library.find('.')),
                  "libc libdl libgcc_s libm libpthread libresolv librt libstdc++ libutil");
}

std::vector<std::string> run_path_of(const CodeFile& file, const elf::Dependencies& needs) {
  std::vector<std::string> folders;
  folders.reserve(needs.run_path.size());
  for (const std::string& each : needs.run_path)
    folders.push_back(elf::with_origin(each, folder_of(file.path)));
  return folders;
}

CodeFile find_library(CodeFiles& files, const std::string& name, Words folders) {
  if (name.find('/') != std::string::npos) return files.find(name);
  for (const std::string& folder : folders) {
    if (CodeFile found = files.find(fmt::format("{}/{}", folder.empty() ? "." : folder, name)))
      return found;
  }
  return {};
}

}  // namespace

OwnLibraries own_libraries_of(const elf::Dependencies& dependencies) {
  if (std::ranges::all_of(dependencies.libraries, comes_with_compiler)) return OwnLibraries::None;
  return dependencies.run_path.empty() ? OwnLibraries::ByVariable : OwnLibraries::ByRunPath;
}

bool is_in_system(std::string_view path) {
  if (path.starts_with("/usr/")) path.remove_prefix(4);
  return is_among(path.substr(0, path.find('/', 1)), "/bin /lib /lib64 /libexec /sbin");
}

std::optional<Launch> native_launch(const Invocation& invocation, OwnLibraries libraries) {
  const std::string variable = invocation.variable("LD_LIBRARY_PATH");
  if (libraries == OwnLibraries::None ||
      (libraries == OwnLibraries::ByVariable && variable.empty()))
    return std::nullopt;
  std::string_view path = invocation.executable;
  constexpr std::string_view deleted = " (deleted)";
  if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
  Launch launch{Target::Libraries, std::string(path)};
  if (!variable.empty())
    for (const std::string_view folder : split(variable, ':')) launch.paths.emplace_back(folder);
  return launch;
}

Reading read_native(CodeFiles& files, const Launch& launch) {
  std::vector<CodeFile> found = {files.find(launch.target)};
  std::set<std::string> sought;
  std::vector<std::string> inherited;  // the program's RPATH serves its libraries too
  std::string program_id;
  VersionSum sum;
  for (size_t at = 0; at < found.size() && at <= max_own_libraries; ++at) {
    const CodeFile file = found[at];
    const auto [id, needs] = files.parse<read_linked>(file);
    files.use(file);
    sum.add(id, 0);
    const std::vector<std::string> run_path = run_path_of(file, needs);
    if (at == 0) program_id = id;
    if (at == 0 && needs.precedes_variable) inherited = run_path;
    std::vector<std::string> folders = inherited;
    folders.insert(folders.end(), launch.paths.begin(), launch.paths.end());
    folders.insert(needs.precedes_variable ? folders.begin() : folders.end(), run_path.begin(),
                   run_path.end());
    for (const std::string& name : needs.libraries) {
      if (comes_with_compiler(name) || !sought.insert(name).second) continue;
      CodeFile library = find_library(files, name, folders);
      if (library && !is_in_system(library.path)) found.push_back(std::move(library));
    }
  }
  if (found.size() > 1) return {.version = sum.text()};
  return {.version = launch.kind == Target::Executable ? program_id : ""};
}

}  // namespace wick::application
