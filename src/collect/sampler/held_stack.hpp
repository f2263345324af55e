// Stacks that outlive their window, such as a long wait's or a live allocation's, each with its
// files' ids and its names. Equal ones are held once; whoever holds them limits their number. The
// collector's thread.
#pragma once

#include <unordered_map>

#include "runtime/name_pool.hpp"
#include "sampler/sink.hpp"

namespace wick::sampler {

class HeldStack {
 public:
  HeldStack(const RawSample& sample, FileStore& files, runtime::NamePool& names);

  // Good until the next drain or walk. Its type and value are the caller's to set.
  RawSample sample();

  const wick_process_key& process() const { return process_; }
  bool equals(const RawSample& sample) const;

 private:
  struct Named {
    size_t index = 0;  // into words_
    SourceFrame frame;
  };

  runtime::NamePool* names_;
  wick_process_key process_;
  std::string process_name_;
  wick_walk_status status_;
  size_t kernel_frames_;
  std::unique_ptr<const runtime::context::Context> context_;
  std::vector<uint64_t> words_;
  std::vector<Named> named_;
  std::vector<FileStore::Lease> files_;
};

class HeldStacks {
 public:
  HeldStacks(FileStore& files, runtime::NamePool& names) : files_(files), names_(names) {}

  std::shared_ptr<HeldStack> hold(const RawSample& sample);

 private:
  FileStore& files_;
  runtime::NamePool& names_;
  std::unordered_map<uint64_t, std::weak_ptr<HeldStack>> by_hash_;
  size_t sweep_at_ = 0;
};

}  // namespace wick::sampler
