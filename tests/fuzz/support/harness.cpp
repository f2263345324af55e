#include "support/harness.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/files.hpp"
#include "base/text.hpp"

namespace wick::fuzz {

void require(bool holds, std::string_view what, std::source_location where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: does not hold: {}\n", where.file_name(), where.line(),
             printable(what));
  std::abort();
}

void require_valid_text(std::string_view text) {
  require(repair_utf8(text) == text, text);
}

void require_sound(const Profile& profile) {
  for (const std::string& text : profile.strings) require_valid_text(text);
  for (const auto& [name, value] : profile.labels) {
    require_valid_text(name);
    require_valid_text(value);
  }
  for (const Frame& frame : profile.frames) {
    require(std::max({frame.name, frame.file, frame.binary, frame.build_id}) <
            profile.strings.size());
  }
  for (const FrameId frame : profile.stack_frames) require(frame < profile.frames.size());
  int64_t total = 0;
  for (const Sample& sample : profile.samples) {
    require(size_t{sample.first} + sample.depth <= profile.stack_frames.size());
    require(size_t{sample.first_timing} + sample.timings <= profile.sample_timings.size());
    require(sample.context.labels < profile.label_sets.size());
    require(!__builtin_add_overflow(total, sample.value, &total));
  }
}

void write_file(const std::string& path, std::string_view bytes) {
  must(write_all(must(open_file(path, O_WRONLY | O_CREAT | O_TRUNC, 0644)).get(), bytes));
}

std::string scratch_folder() {
  const char* folder = std::getenv("SCRATCH");
  require(folder != nullptr, "SCRATCH names a folder");
  return folder;
}

void shell(const std::string& command) {
  setenv("TESTS", WICK_TESTS_DIR, 1);
  require(std::system(command.c_str()) == 0, command);
}

Fd file_holding(std::string_view bytes) {
  Fd fd(memfd_create("input", MFD_CLOEXEC));
  must(write_all(fd.get(), bytes));
  return fd;
}

uint8_t take_choice(std::string_view& input) {
  const auto choice = value_of<uint8_t>(input);
  input.remove_prefix(input.empty() ? 0 : 1);
  return choice;
}

}  // namespace wick::fuzz

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  if (*count == 2 && std::string_view((*arguments)[1]) == "--write-seeds") {
    wick::fuzz::write_seeds();
    std::_Exit(0);
  }
  // libFuzzer's own limit is by the clock, which on a busy machine finds hangs that are none.
  std::signal(SIGPROF, [](int) { std::abort(); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const itimerval limit{.it_value = {.tv_sec = 10}};
  setitimer(ITIMER_PROF, &limit, nullptr);
  wick::fuzz::run_input({reinterpret_cast<const char*>(data), size});
  const itimerval none{};
  setitimer(ITIMER_PROF, &none, nullptr);
  return 0;
}
