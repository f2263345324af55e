// Names addresses from everything that a file and its debug files hold. Hostile input can crash
// it, so only the worker process uses it. It keeps at most 4 MiB between requests, and no
// descriptor or mapping of a target's file, so it never holds a mount busy.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/files.hpp"
#include "debuginfo/source_frame.hpp"
#include "elf/elf_file.hpp"

namespace wick::debuginfo {

struct Answer {
  // Of the enclosing function where that is known. It stands in for a missing name.
  elf::Address address = 0;
  // Outermost first, and never empty. Only the first name can be missing.
  std::vector<SourceFrame> frames;
};

struct Question {
  int fd = -1;
  // Possible debug files and dwz files. Each is checked before use.
  std::vector<int> companions;
  std::vector<elf::FileOffset> offsets;
  bool use_dwarf = true;
  bool is_vdso = false;
};

class Namer {
 public:
  Namer();
  ~Namer();

  // Answers for the first offsets: at least one, and all unless reading DWARF has taken too much
  // time or memory. Asking again for the rest starts afresh.
  std::vector<Answer> answer(const Question& question);

 private:
  struct Kept;
  class Lookup;

  void shrink();

  std::map<FileIdentity, std::unique_ptr<Kept>> kept_;
};

}  // namespace wick::debuginfo
