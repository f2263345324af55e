#include "sampler/stores.hpp"

namespace wick::sampler {
namespace {

// V8's index of functions alone is up to 7 MiB.
constexpr uint64_t least_parser_bytes = 24 << 20;

sandbox::ParserOptions parser_options(const Options& options) {
  return {{"wick-parser", std::max(options.memory_limit / 4, least_parser_bytes)}};
}

// Most processes call it. This also has the helpers running before the first sample needs them.
void load_vdso(FileStore& files, sandbox::Queue& jobs) {
  while (files.code_at({.is_vdso = 1}, 0, {}).readiness == Readiness::Waiting) {
    if (!jobs.pump() && !jobs.wait(false)) return;
  }
}

}  // namespace

Stores::Stores(const Maps& maps, const Options& options,
               const std::shared_ptr<sandbox::Sandbox>& sandbox, int events)
    : reader(sandbox, parser_options(options)),
      jobs(sandbox, parser_options(options), events),
      tables(maps, options.memory_limit / 8),
      files(maps, tables, jobs),
      applications(reader, options.state_dir),
      runtimes(maps, files, reader, applications),
      namer(runtimes, reader),
      contexts(maps, options, files, reader),
      held(files, namer.names()) {}

Result<> Stores::prepare() {
  if (const auto added = tables.add_segment(); !added)
    return load_failure(added.error().system_code);
  load_vdso(files, jobs);
  return {};
}

void Stores::forget_idle(Duration lifetime) {
  const SteadyTime now = steady_now();
  runtimes.forget_idle(now - lifetime);
  namer.forget_idle(now - lifetime);
  contexts.forget_idle(now - lifetime);
  files.forget_idle(now - std::max(lifetime, least_file_lifetime));
  applications.forget_ended();
  jobs.trim();
}

}  // namespace wick::sampler
