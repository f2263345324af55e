#include "subject.hpp"

#include <fcntl.h>

#include <numeric>

#include "base/text.hpp"

namespace wick::test {

using symbolize::NativeSymbolizer;

std::string program(std::string_view name) {
  return fmt::format("{}/unit/symbolize/programs/{}", WICK_TESTS_DIR, name);
}

std::string build_library(const Scratch& scratch, const std::string& name,
                          const std::string& flags) {
  scratch.run(fmt::format("gcc -O2 -g -shared -fPIC -fno-toplevel-reorder {} {} -o {}", flags,
                          program("library.c"), name));
  return scratch.path(name);
}

Addresses bytes_of(const std::string& path, const std::string& symbol) {
  const std::string line = Scratch().run(fmt::format(
      "nm -P --defined-only {} | grep -F -- '{}' | awk '{{print length($1), $0}}' | sort -n |"
      "sed -n '1s/^[0-9]* //p'",
      path, symbol));
  const auto fields = split(trim(line), ' ');
  REQUIRE(fields.size() >= 3);
  Addresses addresses(fields.size() > 3 ? *parse_integer<size_t>(fields[3], 16) : 4);
  std::iota(addresses.begin(), addresses.end(), *parse_integer<uint64_t>(fields[2], 16));
  return addresses;
}

Addresses spread_over_text(const std::string& path, size_t count) {
  const Subject subject(path);
  const elf::Section* text = subject.file().section(".text");
  REQUIRE(text != nullptr);
  count = std::min(count, text->size);
  Addresses addresses;
  for (size_t index = 0; index < count; ++index) {
    addresses.push_back(text->address + text->size * index / count);
  }
  return addresses;
}

std::vector<Frames> frames_at(NativeSymbolizer& symbolizer, const symbolize::Binary& binary,
                              std::span<const elf::FileOffset> offsets) {
  std::vector<Frames> copies(offsets.size());
  symbolizer.symbolize(binary, offsets, [&](size_t index, std::span<const FrameText> frames) {
    for (const FrameText& frame : frames) copies[index].push_back(SourceFrame::of(frame));
  });
  return copies;
}

Subject::Subject(const std::string& path, const std::string& root)
    : root_(must(open_file(root, O_PATH))),
      fd_(must(open_regular_in_root(root_.get(), path))),
      file_(must(elf::ElfFile::open(fd_.get()))),
      binary_{fd_.get(), must(identify(fd_.get())), path, root_.get()} {}

std::vector<Frames> Subject::frames(NativeSymbolizer& symbolizer,
                                    const Addresses& addresses) const {
  std::vector<elf::FileOffset> offsets;
  for (const auto address : addresses) offsets.push_back(file_.offset_of(address).value());
  auto answers = frames_at(symbolizer, binary_, offsets);
  REQUIRE(std::ranges::none_of(answers, &Frames::empty));
  return answers;
}

std::vector<Frames> Subject::frames(const Addresses& addresses) const {
  // The budget is generous so that a busy machine does not change the answers.
  const auto symbolizer =
      must(NativeSymbolizer::create(std::make_shared<sandbox::Sandbox>(), std::chrono::minutes(2)));
  auto answers = frames(*symbolizer, addresses);
  REQUIRE(symbolizer->counters().failures == 0);
  return answers;
}

namespace {

std::set<std::string> folded(const std::vector<Frames>& answers) {
  std::set<std::string> stacks;
  for (const Frames& frames : answers) {
    std::string stack;
    for (const auto& frame : frames) stack += (stack.empty() ? "" : ";") + frame.name;
    stacks.insert(stack);
  }
  return stacks;
}

}  // namespace

std::set<std::string> Subject::stacks(NativeSymbolizer& symbolizer,
                                      const Addresses& addresses) const {
  return folded(frames(symbolizer, addresses));
}

std::set<std::string> Subject::stacks(const Addresses& addresses) const {
  return folded(frames(addresses));
}

}  // namespace wick::test
