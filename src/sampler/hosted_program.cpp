#include "sampler/hosted_program.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.hpp"
#include "sampler/contents_id.hpp"

namespace wick::sampler {
namespace {

constexpr size_t max_command_line_bytes = 256 << 10;
constexpr size_t max_program_name_bytes = 200;

std::string script_version(uint32_t tid, const std::string& path) {
  const std::string task = fmt::format("/proc/{}", tid);
  const auto start = open_file(task + (path.starts_with('/') ? "/root" : "/cwd"), O_PATH);
  if (path.empty() || !start) return {};
  const auto script = open_regular_in_root(start->get(), path);
  struct stat file{};
  struct stat owner{};
  if (!script || fstat(script->get(), &file) != 0 || stat(task.c_str(), &owner) != 0) return {};
  // Anyone can name any file on a command line, and must not learn about one they cannot read.
  const bool is_theirs = (file.st_mode & S_IROTH) != 0 || owner.st_uid == file.st_uid ||
                         (owner.st_gid == file.st_gid && (file.st_mode & S_IRGRP) != 0);
  return is_theirs ? contents_id(script->get(), static_cast<uint64_t>(file.st_size)) : "";
}

}  // namespace

HostedProgram find_hosted_program(const runtime::Image& image, uint32_t tid) {
  HostedProgram hosted{std::string(image.label())};
  const auto line = read_file(fmt::format("/proc/{}/cmdline", tid), max_command_line_bytes);
  if (!line || line->empty()) return hosted;
  const auto words = split(std::string_view(*line).substr(0, line->find_last_not_of('\0') + 1), 0);
  if (const auto program = image.program(std::vector<std::string>(words.begin(), words.end()))) {
    hosted.name = cut_utf8(repair_utf8(program->name), max_program_name_bytes);
    hosted.version = script_version(tid, program->path);
  }
  return hosted;
}

}  // namespace wick::sampler
