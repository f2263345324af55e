// dwarf_cost FILE [ADDRESSES] [REQUESTS]
// Asks Wick's DWARF reader and libdw about the same random addresses of FILE's code, each reader in
// a process of its own, and prints what that cost. docs/internals/dwarf.md has the method.

#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <random>

#include "base/files.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "dwarf_reader.hpp"
#include "process/family.hpp"

namespace wick::bench {
namespace {

namespace dwarf = debuginfo::dwarf;
using Requests = std::vector<std::vector<uint64_t>>;

// As the worker drives it.
class OwnReader : public DwarfReader {
 public:
  explicit OwnReader(const elf::ElfFile& file)
      : fd_(file.fd()), index_{dwarf::Sections(file, scratch_)} {}

  void read(std::span<const uint64_t> sorted,
            const std::function<void(const Frames&)>& visit) override {
    {
      dwarf::File file(fd_, index_, scratch_, nullptr);
      dwarf::FrameFinder finder(file);
      for (const uint64_t address : sorted) visit(finder.frames_at(address, false));
    }
    if (index_.abbreviation_bytes() > 512 << 10) index_.abbreviations.clear();
  }

  uint64_t scratch_bytes() const override { return scratch_.size(); }

 private:
  int fd_;
  debuginfo::Scratch scratch_{debuginfo::open_scratch_file()};
  dwarf::Index index_;
};

double status_mib(std::string_view field) {
  return std::stod(process::status_field("self", field).value_or("0")) / 1024;
}

double milliseconds(Duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

// Of each frame's line and file. 0 if there is no line.
uint64_t digest_of(const Frames& frames) {
  uint64_t digest = 0;
  for (const auto& frame : frames) {
    digest = 31 * (digest + frame.line) + std::hash<std::string_view>()(base_name(frame.file));
  }
  return frames.back().line != 0 ? digest : 0;
}

// The first reader leaves its answers in `expected`, and the others are held against them.
void measure(std::string_view name, const std::function<std::unique_ptr<DwarfReader>()>& make,
             const Requests& requests, std::span<uint64_t> expected, bool is_first) {
  const double resident = status_mib("VmRSS");
  const double heap = status_mib("RssAnon");
  size_t index = 0;
  size_t with_lines = 0;
  size_t inlined = 0;
  size_t same = 0;
  std::optional<Duration> first;
  const Duration began = thread_cpu_time();
  const auto reader = make();
  for (const auto& addresses : requests) {
    reader->read(addresses, [&](const Frames& frames) {
      const uint64_t digest = digest_of(frames);
      if (is_first) expected[index] = digest;
      same += expected[index++] == digest ? 1 : 0;
      with_lines += digest != 0 ? 1 : 0;
      inlined += frames.size() - 1;
    });
    if (!first) first = thread_cpu_time() - began;
  }
  const Duration all = thread_cpu_time() - began;
  malloc_trim(0);
  fmt::print("{:14} {:8.1f} {:8.1f} {:8.1f} {:8.1f} {:8.1f} {:8.1f} {:7} {:7} {:7}\n", name,
             milliseconds(*first), milliseconds(all), status_mib("VmHWM") - resident,
             status_mib("VmRSS") - resident, status_mib("RssAnon") - heap,
             static_cast<double>(reader->scratch_bytes()) / (1 << 20), with_lines, inlined, same);
}

Result<> compare(const std::vector<std::string>& words) {
  const auto number = [&](size_t index, size_t otherwise) {
    return index < words.size() ? parse_integer<size_t>(words[index]).value_or(0) : otherwise;
  };
  const size_t count = number(1, 200);
  Requests requests(number(2, 10));
  if (words.empty() || count == 0 || requests.empty()) {
    return fail(ErrorKind::Invalid, "usage: FILE [ADDRESSES] [REQUESTS]");
  }
  const Fd fd = TRY(open_regular(words[0]));
  const auto file = TRY(elf::ElfFile::open(fd.get()));
  const elf::Section* text = file.section(".text");
  if (text == nullptr || text->size == 0) return fail(ErrorKind::Invalid, "it has no code");
  std::mt19937_64 random(1);
  for (auto& addresses : requests) {
    while (addresses.size() < count) addresses.push_back(text->address + random() % text->size);
    std::ranges::sort(addresses);
  }
  const size_t total = count * requests.size();
  void* shared = mmap(nullptr, total * sizeof(uint64_t), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return fail_errno("cannot share the answers");

  fmt::print("{:14} {:>8} {:>8} {:>8} {:>8} {:>8} {:>8} {:>7} {:>7} {:>7}\n", "reader", "first ms",
             "all ms", "peak MiB", "RSS MiB", "heap MiB", "file MiB", "lines", "inlined", "same");
  for (const std::string_view name : {"wick", "libdw", "libdw-reopened"}) {
    const auto make = [&]() -> std::unique_ptr<DwarfReader> {
      if (name == "wick") return std::make_unique<OwnReader>(file);
      return make_libdw_reader(fd.get(), name == "libdw");
    };
    fflush(stdout);
    const pid_t child = fork();
    if (child == 0) {
      measure(name, make, requests, {static_cast<uint64_t*>(shared), total}, name == "wick");
      fflush(stdout);
      _exit(0);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
      return fail(ErrorKind::Failed, "{} did not finish", name);
    }
  }
  return {};
}

}  // namespace
}  // namespace wick::bench

int main(int count, char** arguments) try {
  const auto result = wick::bench::compare({arguments + 1, arguments + count});
  if (!result) fmt::print(stderr, "{}\n", result.error().message);
  return result ? 0 : 1;
} catch (...) {
  return 1;
}
