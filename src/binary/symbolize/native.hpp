// Names for code in executables and libraries. One thread at a time.
// Files are parsed in a child process with no privileges, so a hostile one costs only its own
// names, and so does one on a hung mount.
// Limits: 6 MiB of cached answers, 4,096 remembered files, and a time budget per window.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/files.hpp"
#include "base/hash.hpp"
#include "base/lru.hpp"
#include "base/result.hpp"
#include "base/time.hpp"
#include "debuginfo/resolver.hpp"
#include "debuginfod/fetcher.hpp"
#include "elf/elf_file.hpp"
#include "symbolize/answer_cache.hpp"
#include "symbolize/debug_files.hpp"

namespace wick::symbolize {

struct Binary {
  int fd = -1;               // a handle will do
  FileIdentity identity;     // when the file was sampled
  std::string path;          // as the target sees it; "[vdso]" for a memfd holding the vDSO
  int root_fd = -1;          // O_PATH of the target's root, or -1
  std::string contents_id;   // its elf::contents_id when it was sampled, if that is known
  int debug_folder_fd = -1;  // of /usr/lib/debug, where the root may no longer lead to it
};

struct NativeCounters {
  uint64_t asked = 0;     // offsets that were not in the cache
  uint64_t failures = 0;  // times the worker crashed or ran out of time
  uint64_t degraded = 0;  // offsets that got less than the full treatment
};

class NativeSymbolizer {
 public:
  // Call this early, before any thread, BPF object or secret exists.
  // Calls between two end_window() wait at most `window_budget` in all. After half of it they
  // use symbol tables only, and what they skipped is made up for in a later window.
  [[nodiscard]] static Result<std::unique_ptr<NativeSymbolizer>> create(
      std::shared_ptr<sandbox::Sandbox> sandbox, Duration window_budget = std::chrono::seconds(5));

  // Visits the frames at each offset, with its index: the outermost function, then those inlined
  // into it. Their kind is Native or Go. There is always one, at worst "libfoo.so+0x1a20". A return
  // address must already have had 1 subtracted. Pass all of a window's offsets in a file at once.
  // Debug files are looked for again in the first window that begins 20 s or more after the last
  // search.
  using Visitor = std::function<void(size_t index, std::span<const FrameText> frames)>;
  void symbolize(const Binary& binary, std::span<const elf::FileOffset> offsets,
                 const Visitor& visit);

  // For code that several functions share: the name of the one that each call meant, where its
  // debug information says. Otherwise the name that they share, or an empty one.
  using Call = std::pair<elf::FileOffset, elf::FileOffset>;  // its site, and the shared code
  std::vector<std::string> name_callees(const Binary& binary, std::span<const Call> calls);

  // Past `worker_bytes` a file loses its lines and then its names. Without `source_lines`, only
  // symbol tables are read, and nothing is kept from one window to the next.
  void restrict_to(bool source_lines, uint64_t worker_bytes);

  // Asks for the debug files that are not on this host. A file is named anew when its own arrives.
  void fetch_with(std::unique_ptr<debuginfod::Fetcher> fetcher) { fetcher_ = std::move(fetcher); }

  // Renews the time budget, ends a worker that has long been idle, and forgets answers and files
  // that have gone unused for 5 to 10 minutes.
  void end_window(SteadyTime now = steady_now());

  const NativeCounters& counters() const { return counters_; }

 private:
  static constexpr size_t max_files = 4096;

  // How far a file can be trusted, from best to worst.
  enum class Depth : uint8_t { Dwarf, Symbols, Nothing };

  struct FileState {
    uint32_t serial = 0;
    Depth depth = Depth::Dwarf;
    uint8_t timeouts = 0;
    int64_t born_ns = 0;
    std::string contents_id;
    uint64_t companions = 0;  // a digest of the debug files last found; 0 for none
    SteadyTime next_search;
    std::string build_id;
    std::string awaited;  // the build id that debuginfod has been asked for
  };

  NativeSymbolizer(std::shared_ptr<sandbox::Sandbox> sandbox, Duration window_budget);

  bool was_rewritten(const Binary& binary);
  FileState& state_of(const Binary& binary);
  FileState& state_after_downloads(const Binary& binary);
  // Forgets the file's answers if its debug files are new.
  std::vector<Fd> companions_of(const Binary& binary, FileState& state);
  // Answers for the first of `missing`, as many as the file and the budget allow.
  std::vector<debuginfo::Answer> ask_worker(const Binary& binary, FileState& state,
                                            std::span<const elf::FileOffset> missing,
                                            std::span<const elf::FileOffset> calls = {});
  void blame(const Binary& binary, FileState& state, Depth tried, const Error& error);

  Duration window_budget_;
  Duration spent_{};
  sandbox::Reader reader_;
  DebugFiles debug_files_{reader_};
  std::unique_ptr<debuginfod::Fetcher> fetcher_;
  AnswerCache cache_{6 << 20};
  Lru<std::array<uint64_t, 3>, std::string, BytesHash> callees_{2048};
  Lru<FileIdentity, FileState, BytesHash> files_{max_files};
  SteadyTime aged_at_ = steady_now();
  SteadyTime window_began_ = aged_at_;
  uint32_t next_serial_ = 0;
  unsigned idle_windows_ = 0;
  bool source_lines_ = true;
  NativeCounters counters_;
};

}  // namespace wick::symbolize
