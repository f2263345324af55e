#include "sampler/hosted_program.hpp"

#include "base/text.hpp"
#include "elf/contents_id.hpp"
#include "sampler/credentials.hpp"
#include "sampler/file_opener.hpp"

namespace wick::sampler {
namespace {

constexpr size_t max_command_line_bytes = 256 << 10;
constexpr size_t max_program_name_bytes = 200;

// Anyone can name any file on a command line, and must not learn about one they cannot read.
Result<std::string> hash_script(sandbox::Opener& opener, const Credentials& credentials,
                                const std::string& path) {
  const auto is_theirs = [&credentials](int handle) { return may_read(credentials, handle); };
  const Fd script = TRY(opener.locate(opener.handle(0), opener.handle(1), path, is_theirs));
  TRY(opener.enter(script.get()));
  if (!is_theirs(script.get())) return system_failure(EACCES, path);
  const Fd file = TRY(opener.open(script.get()));
  return elf::contents_id(file.get(), TRY(identify(file.get())).size);
}

Result<std::string> script_version(uint32_t tid, const wick_file_key& executable,
                                   const std::string& path, sandbox::Reader& reader) {
  const Fd root = TRY(sandbox::handle_through_proc(tid, "root"));
  const Fd cwd = TRY(sandbox::handle_through_proc(tid, "cwd"));
  const Credentials credentials = TRY(credentials_of(tid));
  // After an exec, these could be the rights of a set-user-id program with arguments of its
  // caller's choice.
  TRY(if_described(sandbox::handle_through_proc(tid, "exe"), executable));
  return reader.run(sandbox::in_opener<hash_script>({root.get(), cwd.get()}, credentials, path));
}

}  // namespace

HostedProgram find_hosted_program(const runtime::Image& image, uint32_t tid,
                                  const wick_file_key& executable, sandbox::Reader& reader) {
  HostedProgram hosted{std::string(image.label())};
  const auto line = read_file(fmt::format("/proc/{}/cmdline", tid), max_command_line_bytes);
  if (!line || line->empty()) return hosted;
  const auto words = split(std::string_view(*line).substr(0, line->find_last_not_of('\0') + 1), 0);
  if (const auto program = image.program(std::vector<std::string>(words.begin(), words.end()))) {
    hosted.name = cut_utf8(repair_utf8(program->name), max_program_name_bytes);
    if (!program->path.empty())
      hosted.version = script_version(tid, executable, program->path, reader).value_or("");
  }
  return hosted;
}

}  // namespace wick::sampler
