// One Go executable, shared by the processes that run it. A parser reads it, and is waited for.
// The collector's thread. Keeps the names of at most 1,024 `go` statements.
#pragma once

#include <memory>

#include "base/lru.hpp"
#include "golang/reading.hpp"
#include "runtime/name_pool.hpp"
#include "sampler/sink.hpp"
#include "sandbox/reader.hpp"

namespace wick::golang {

class Binary {
 public:
  struct Facts {
    Result<Layout> layout;
    elf::Address entry = 0;
    std::vector<elf::Segment> segments;
  };

  // Borrows both, and reads nothing yet.
  Binary(sampler::FileStore& files, sandbox::Reader& reader) : files_(files), reader_(reader) {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  void set_file(uint32_t id) {
    file_id_ = id;
    lease_ = files_.lease(id);
  }
  // The process that is being read, and through which the file can be reached.
  void set_user(uint32_t pid) { user_ = pid; }

  // The rest may be called once this has succeeded. An error's message is a reason for the user.
  const Result<Layout>& layout();

  elf::Address entry() const { return facts_.entry; }
  CallSites sites();

  // The stack as frame words, with its mark as the leaf and its creator as the root.
  void to_words(const GoStack& stack, runtime::NamePool& names, std::vector<uint64_t>& words);

  sandbox::Reader& reader() const { return reader_; }

  size_t cached_sites() const { return sites_.size(); }
  void forget_sites() { sites_ = CallSiteCache(); }

 private:
  template <auto job, typename... Arguments>
  auto ask(const Arguments&... arguments);
  const elf::GoFrame& creator_frame(elf::Address address);

  sampler::FileStore& files_;
  sandbox::Reader& reader_;
  sampler::FileStore::Lease lease_;
  uint32_t file_id_ = 0;
  uint32_t user_ = 0;
  Facts facts_;
  bool is_settled_ = false;
  CallSiteCache sites_;
  Lru<elf::Address, elf::GoFrame> creators_{1024};
};

}  // namespace wick::golang
