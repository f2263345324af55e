// Finds the allocators among a process's files and puts the probes on them. The collector's thread.
// Remembers 4,096 files. At most 256 processes have probes, and 512 descriptors where each probe
// needs its own.
#pragma once

#include <functional>

#include "base/lru.hpp"
#include "heap/allocator.hpp"
#include "heap/closer.hpp"
#include "heap/uprobes.hpp"
#include "sampler/file_opener.hpp"
#include "sampler/keys.hpp"
#include "sandbox/reader.hpp"

namespace wick::heap {

// One process's probes. Give it back to the Attacher that filled it.
struct Attachment {
  std::vector<wick_file_key> files;
  std::vector<Fd> descriptors;
};

class Attacher {
 public:
  // By role; -1 for one that is not needed.
  using Programs = std::array<int, role_count>;

  // Borrows `reader`.
  Attacher(Uprobes uprobes, const Programs& programs, sandbox::Reader& reader)
      : uprobes_(std::move(uprobes)), programs_(programs), reader_(reader) {}

  // Covers the files that the process has mapped by now. The error says why its allocations are not
  // all seen; it is Gone if the process is, and NoData if none of its files has an allocator.
  [[nodiscard]] Result<> update(const wick_task_ids& ids, Attachment& attachment);

  // Covers a program that the process is about to become. Whatever fails is met again by update().
  void anticipate(uint32_t pid, const std::string& path, Attachment& attachment);

  void detach(Attachment& attachment);

 private:
  using Open = std::function<Result<Fd>()>;  // gives a handle

  // Whether the file has an allocator.
  Result<bool> cover(uint32_t pid, const wick_file_key& key, bool is_program, const Open& open,
                     Attachment& attachment);
  Result<> attach(uint32_t pid, int file, const Allocator& allocator, Attachment& attachment);

  Uprobes uprobes_;
  Programs programs_;
  sandbox::Reader& reader_;
  Lru<wick_file_key, Result<Allocator>, BytesHash> files_{4096};
  size_t processes_ = 0;
  size_t descriptors_ = 0;
  Closer closer_;
};

}  // namespace wick::heap
