// Names addresses from everything that a file and its debug files hold. Hostile input can crash
// it, so only the worker process uses it. Between requests it keeps indexes in the scratch file and
// at most 5 MiB in memory, and no descriptor of a target's file, so it never holds a mount busy.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/files.hpp"
#include "debuginfo/scratch.hpp"
#include "debuginfo/source_frame.hpp"
#include "elf/elf_file.hpp"

namespace wick::debuginfo {

struct Answer {
  // Of the enclosing function where that is known. It stands in for a missing name.
  elf::Address address = 0;
  // Outermost first, and never empty. Only the first name can be missing.
  std::vector<SourceFrame> frames;
  Reach reach;
  std::string missing_split;  // the path of a .dwo file that would give more frames
};

struct Question {
  int fd = -1;
  // Possible debug files and dwz files. Each is checked before use.
  std::vector<int> companions;
  std::vector<elf::FileOffset> offsets;
  bool use_dwarf = true;
  bool is_vdso = false;
  // None, or for each offset the call that led there, which tells functions of one code apart.
  std::vector<elf::FileOffset> calls;
  std::string sought_split;  // is among the companions, or cannot be had
};

class Resolver {
 public:
  explicit Resolver(Fd scratch_file);
  ~Resolver();

  // Answers for the first offsets: at least one, and all unless reading DWARF has taken too long.
  // One that misses a split unit is the last.
  // It fails for a file whose indexes alone overfill the scratch file.
  [[nodiscard]] Result<std::vector<Answer>> answer(const Question& question);

 private:
  struct Kept;
  class Lookup;

  // Null if it is no ELF file.
  Kept* keep(int fd);
  std::vector<Answer> try_to_answer(const Question& question);
  void charge(Kept& kept, size_t bytes);
  void trim_small_files();
  void trim_abbreviations();
  void forget();

  Scratch scratch_;
  std::map<FileIdentity, std::unique_ptr<Kept>> kept_;
  std::deque<FileIdentity> small_files_;  // the oldest first
  size_t kept_bytes_ = 0;
};

}  // namespace wick::debuginfo
