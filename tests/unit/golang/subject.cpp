#include "subject.hpp"

#include <sstream>

#include "support/catch.hpp"

namespace wick::test {

GoSubject::GoSubject(const std::string& go, const std::string& processor)
    : memory_(must(runtime::Memory::open(getpid(), nullptr))) {
  std::istringstream lines(scratch_.run(fmt::format(
      "env -u GOROOT CGO_ENABLED=0 GOARCH={} {} build -ldflags=-w -o full {}/small.go && "
      "llvm-strip-19 -o stripped full && llvm-nm-19 -P --defined-only full | "
      "awk '/^(runtime|main)\\./ && NF == 4 {{print $1, $3}}'",
      processor, go, WICK_TESTS_DIR "/unit/golang/programs")));
  std::string name;
  for (elf::Address address = 0; lines >> name >> std::hex >> address;) symbols_[name] = address;
  fd_ = must(open_regular(scratch_.path("stripped")));
  file_ = must(elf::ElfFile::open(fd_.get()));
  table_ = elf::GoTable::open(*file_);
  sites_.emplace([this](elf::Address at) { return golang::read_site(*file_, table_.value(), at); },
                 cache_);
}

GoSubject& GoSubject::built_for(const std::string& processor) {
  static std::map<std::string, GoSubject> built;
  return built.try_emplace(processor, "/usr/bin/go", processor).first->second;
}

uint64_t GoSubject::return_address(const std::string& function, const std::string& innermost) {
  elf::PagedReader reader(*file_, 1 << 20);
  const auto range = table_->function_at(reader, symbol(function)).value();
  uint64_t found = 0;
  int32_t largest_frame = 0;
  for (elf::Address address = range.entry; address < range.end; ++address) {
    const int32_t frame = sites_->find(address)->frame_bytes;
    if (frame < largest_frame) continue;
    if (!innermost.empty() && table_->frames_at(address).at(0).name != innermost) continue;
    largest_frame = frame;
    found = address + 1;
  }
  REQUIRE(found != 0);
  return found;
}

std::vector<std::string> GoSubject::names(const golang::GoStack& stack) {
  std::vector<std::string> names;
  for (const elf::Address address : stack.frames) {
    if (address == 0) names.emplace_back("?");
    for (const elf::GoFrame& frame : table_->frames_at(address)) names.push_back(frame.name);
  }
  return names;
}

int64_t total_of(const golang::Samples& samples) {
  int64_t total = 0;
  for (const golang::Sample& sample : samples) total += sample.value;
  return total;
}

}  // namespace wick::test
