#include "application/compiled_modules.hpp"

#include "application/names.hpp"
#include "application/source_tree.hpp"

namespace wick::application {
namespace {

void add_module(CodeFiles& files, const CodeFile& file, VersionSum& sum) {
  if (file.is_folder()) return;
  if (const Digest* digest = files.digest(file, Language::None)) sum.add(file.name(), digest->hash);
}

}  // namespace

Reading read_assemblies(CodeFiles& files, const Launch& launch) {
  const CodeFile folder = files.find(folder_of(launch.target));
  Reading reading{is_generic(launch.name) ? telling_folder(folder.path) : ""};
  if (!files.find(launch.target)) {
    // A single-file application has its assemblies after the same host as any other.
    const CodeFile bundle = files.find(launch.target.substr(0, launch.target.rfind('.')));
    if (bundle) reading.version = version_of_file(files, bundle);
    return reading;
  }
  VersionSum sum;
  for (const CodeFile& file : files.list(folder, "dll")) {
    // A self-contained application has the framework's beside its own.
    if (!file.name().starts_with("System.") && !file.name().starts_with("Microsoft."))
      add_module(files, file, sum);
  }
  reading.version = sum.text();
  return reading;
}

Reading read_beam_modules(CodeFiles& files, const Launch& launch) {
  VersionSum sum;
  std::vector<CodeFile> folders;
  const CodeFile target = launch.target.empty() ? CodeFile() : files.find(launch.target);
  if (target.is_folder()) {
    for (const CodeFile& application : files.list(files.find(target, "lib"), ""))
      folders.push_back(files.find(application, "ebin"));
  } else if (target) {
    add_module(files, target, sum);
  }
  for (const std::string& path : launch.paths) folders.push_back(files.find(path));
  for (const CodeFile& folder : folders) {
    for (const CodeFile& file : files.list(folder, "beam")) add_module(files, file, sum);
  }
  return {launch.name.empty() ? telling_folder(files.find(".").path) : "", sum.text()};
}

}  // namespace wick::application
