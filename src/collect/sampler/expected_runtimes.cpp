#include "sampler/expected_runtimes.hpp"

#include <filesystem>

#include "base/text.hpp"
#include "process/child.hpp"
#include "process/family.hpp"
#include "process/mappings.hpp"
#include "runtime/runtime.hpp"

namespace wick::sampler {
namespace {

constexpr size_t max_mapping_lists = 256;
constexpr size_t max_executables = 4096;

uint64_t named_by(std::string_view path) {
  return uint64_t{1} << runtime::guess_kind(base_name(path));
}

// An argument may be a line for a shell.
uint64_t in_command(std::span<const std::string> command) {
  uint64_t found = 0;
  for (const std::string& argument : command) {
    for (const std::string_view word : split(argument, ' ')) found |= named_by(word);
  }
  return found;
}

uint64_t in_family(std::vector<uint32_t> pids) {
  uint64_t found = 0;
  for (size_t i = 0; i < pids.size() && i < max_mapping_lists; ++i) {
    if (const auto mappings = process::read_code_mappings(pids[i])) {
      for (const process::CodeMapping& mapping : *mappings) found |= named_by(mapping.path);
    }
    for (const uint32_t child : process::children_of(pids[i])) pids.push_back(child);
  }
  return found;
}

uint64_t on_host() {
  uint64_t found = 0;
  size_t count = 0;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end;
       entry != end && count < max_executables; entry.increment(error)) {
    const auto executable = std::filesystem::read_symlink(entry->path() / "exe", error);
    if (error) continue;
    found |= named_by(executable.native());
    ++count;
  }
  return found;
}

uint64_t installed_interpreters() {
  uint64_t found = 0;
  for (const std::string& command : runtime::interpreter_commands()) {
    if (!process::find_program(command).empty()) found |= named_by(command);
  }
  return found;
}

}  // namespace

uint64_t expected_runtimes(const Options& options) {
  // A chain cannot be walked late, so a script that starts later would lose its first frames.
  const uint64_t may_start = installed_interpreters();
  if (!options.command.empty()) return may_start | in_command(options.command);
  return may_start | (options.pids.empty() ? on_host() : in_family(options.pids));
}

}  // namespace wick::sampler
