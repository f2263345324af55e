// Names generated code from /tmp/perf-PID.map, which the process writes and so may be anything.
// A helper opens and reads it. The collector's thread.
// Limits: 16 MiB of unread lines, 4 KiB a line, 131,072 entries a
// process and 262,144 in all; 1 MiB of reading a second in all, after the first 32.
#pragma once

#include <optional>

#include "base/budget.hpp"
#include "base/files.hpp"
#include "base/time.hpp"
#include "runtime/name_pool.hpp"
#include "runtime/perf_map/code_index.hpp"
#include "sandbox/reader.hpp"

namespace wick::runtime::perf_map {

// What the maps of all processes have used between them.
struct Budget {
  wick::Budget reading{1, std::chrono::seconds(32)};  // each byte is charged as a microsecond
  size_t entries = 0;
};

class PerfMap {
 public:
  // Borrows `budget` and `reader`. Nothing is found for a process that has already gone.
  PerfMap(uint32_t pid, SteadyTime started, Budget& budget, sandbox::Reader& reader);
  PerfMap(const PerfMap&) = delete;
  PerfMap& operator=(const PerfMap&) = delete;
  ~PerfMap() { budget_.entries -= index_.size(); }

  // Replaces the frames of the kind WICK_FRAME_ANONYMOUS that the map knows.
  void name(std::span<uint64_t> frames, NamePool& names);

 private:
  void refresh();
  void look_for_file();
  bool is_theirs(const sandbox::CachedStatus& file) const;
  bool was_appended_to(const FileIdentity& now) const;
  void restart_at(uint64_t position);
  bool read_more();
  void add_lines(std::string_view text);
  std::string read_text(uint64_t position, size_t size) const;
  std::optional<uint64_t> word_of(CodeIndex::Entry& entry, NamePool& names) const;

  Budget& budget_;
  sandbox::Reader& reader_;
  WallTime started_;
  Fd root_;
  std::string path_;
  std::vector<uint32_t> owners_;

  SteadyTime next_refresh_;
  SteadyTime found_at_ = steady_now();  // the process
  SteadyTime next_search_;
  Fd file_;  // a handle
  FileIdentity identity_;
  uint64_t position_ = 0;     // how far the file has been indexed
  std::string last_bytes_;    // before that, to tell a longer file from a rewritten one
  bool is_mid_line_ = false;  // of a line that is being skipped
  bool is_current_ = false;
  CodeIndex index_;
};

}  // namespace wick::runtime::perf_map
