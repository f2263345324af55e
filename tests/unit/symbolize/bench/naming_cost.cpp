// naming_cost FILE|kernel [ADDRESSES] [WINDOWS]
// Names new random addresses of FILE's code in each window, and prints what that cost.

#include <elf.h>
#include <fcntl.h>

#include <algorithm>
#include <random>

#include "base/text.hpp"
#include "process/family.hpp"
#include "symbolize/kernel.hpp"
#include "symbolize/native.hpp"

namespace wick {
namespace {

// The first word after `key` in a file of /proc/PID.
std::string proc_field(const std::string& pid, std::string_view file, std::string_view key) {
  const std::string text = read_file(fmt::format("/proc/{}/{}", pid, file), 1 << 16).value_or("");
  const size_t at = text.find(key);
  if (at == std::string::npos) return "0";
  const std::string_view rest = trim(std::string_view(text).substr(at + key.size()));
  return std::string(rest.substr(0, rest.find(' ')));
}

void print_memory(std::string_view role, const std::string& pid) {
  fmt::print("  {:13} KiB: RSS {}, peak {}, PSS {}\n", role, proc_field(pid, "status", "VmRSS:"),
             proc_field(pid, "status", "VmHWM:"), proc_field(pid, "smaps_rollup", "Pss:"));
}

template <typename Work>
void time_windows(size_t windows, Work work) {
  for (size_t window = 1; window <= windows; ++window) {
    const SteadyTime start = steady_now();
    const size_t named = work();
    const std::chrono::duration<double, std::milli> taken = steady_now() - start;
    fmt::print("  window {}: {:.1f} ms, {} named\n", window, taken.count(), named);
  }
  print_memory("agent", "self");
}

Result<> measure_kernel(size_t count, size_t windows, std::mt19937_64& random) {
  const auto text =
      parse_integer<uint64_t>(trim(TRY(read_file("/proc/kallsyms", 64 << 20)).substr(0, 16)), 16);
  print_memory("before", "self");
  symbolize::KernelSymbolizer symbolizer;
  time_windows(windows, [&] {
    std::vector<uint64_t> addresses(count);
    for (auto& address : addresses) address = text.value_or(0) + random() % (8 << 20);
    const auto names = symbolizer.symbolize(addresses);
    return count - std::ranges::count(names, true, &wick::SourceFrame::is_unnamed);
  });
  return {};
}

Result<> measure_file(const std::string& path, size_t count, size_t windows,
                      std::mt19937_64& random) {
  const auto symbolizer =
      TRY(symbolize::NativeSymbolizer::create(std::make_shared<sandbox::Sandbox>()));
  const Fd root = TRY(open_file("/", O_PATH));
  const Fd fd = TRY(open_regular(path));
  const symbolize::Binary binary{fd.get(), TRY(identify(fd.get())), path, root.get()};
  const auto file = TRY(elf::ElfFile::open(fd.get()));
  const elf::Section* text = file.section(".text");
  if (text == nullptr || text->size == 0) return fail(ErrorKind::Invalid, "{} has no code", path);
  time_windows(windows, [&] {
    std::vector<elf::FileOffset> offsets(count);
    for (auto& offset : offsets) offset = elf::FileOffset{text->offset + random() % text->size};
    ptrdiff_t named = 0;
    symbolizer->symbolize(binary, offsets, [&](size_t, std::span<const FrameText> frames) {
      named += frames[0].name.find("+0x") == std::string::npos ? 1 : 0;
    });
    symbolizer->end_window();
    return named;
  });
  const auto print_process = [](uint32_t id) {
    const std::string pid = std::to_string(id);
    print_memory(process::status_field(pid, "Name").value_or(""), pid);
  };
  for (const uint32_t launcher : process::children_of(getpid())) {
    print_process(launcher);
    for (const uint32_t helper : process::children_of(launcher)) print_process(helper);
  }
  fmt::print("  {} failures, {} degraded\n", symbolizer->counters().failures,
             symbolizer->counters().degraded);
  return {};
}

Result<> measure(const std::vector<std::string>& words) {
  if (words.empty()) return fail(ErrorKind::Invalid, "usage: FILE|kernel [ADDRESSES] [WINDOWS]");
  const auto number = [&](size_t index, size_t otherwise) {
    return index < words.size() ? parse_integer<size_t>(words[index]).value_or(otherwise)
                                : otherwise;
  };
  std::mt19937_64 random(1);
  return words[0] == "kernel" ? measure_kernel(number(1, 200), number(2, 3), random)
                              : measure_file(words[0], number(1, 200), number(2, 3), random);
}

}  // namespace
}  // namespace wick

int main(int count, char** arguments) try {
  const auto result = wick::measure({arguments + 1, arguments + count});
  if (!result) fmt::print(stderr, "{}\n", result.error().message);
  return result ? 0 : 1;
} catch (...) {
  return 1;
}
