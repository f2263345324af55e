// One Go executable, shared by the processes that run it. The collector's thread. Keeps the names
// of at most 1,024 `go` statements.
#pragma once

#include <memory>

#include "base/lru.hpp"
#include "golang/reading.hpp"
#include "runtime/name_pool.hpp"
#include "sampler/sink.hpp"

namespace wick::golang {

class Binary {
 public:
  // Reads nothing yet.
  explicit Binary(sampler::HeldFile file) : held_(std::move(file)) {}
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  // The rest may be called once this has succeeded. An error's message is a reason for the user.
  const Result<Layout>& layout();

  elf::Address entry() const { return file_->entry(); }
  Sites sites() { return {*file_, *table_, sites_}; }

  // The stack as frame words, with its mark as the leaf and its creator as the root.
  void spell(const Stack& stack, runtime::NamePool& names, std::vector<uint64_t>& words);

  std::span<const sampler::HeldFile> files() const { return {&held_, 1}; }

  size_t cached_sites() const { return sites_.size(); }
  void forget_sites() { sites_ = SiteCache(); }

 private:
  [[nodiscard]] Result<Layout> open();
  const elf::GoFrame& creator_frame(elf::Address address);

  sampler::HeldFile held_;
  std::optional<elf::ElfFile> file_;
  std::optional<elf::GoTable> table_;
  std::optional<Result<Layout>> layout_;
  SiteCache sites_;
  Lru<elf::Address, elf::GoFrame> creators_{1024};
};

}  // namespace wick::golang
