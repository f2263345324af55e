// Finds the language runtime among a process's mapped files, and the program that it hosts.
// Remembers 64 launchers. The collector's thread.
#pragma once

#include <deque>

#include "application/applications.hpp"
#include "base/lru.hpp"
#include "process/mappings.hpp"
#include "sampler/file_store.hpp"

namespace wick::sampler {

class RuntimeFinder {
 public:
  struct Search {
    uint32_t task = 0;
    wick_file_key executable{};
    std::deque<process::CodeMapping> unread;
    bool has_skipped = false;  // a file that cannot be read for now
  };

  struct Found {
    std::shared_ptr<runtime::Image> image;
    runtime::Process process;
    application::Program program;
  };

  RuntimeFinder(FileStore& files, sandbox::Reader& reader, application::Applications& applications)
      : files_(files), reader_(reader), applications_(applications) {}

  // Nothing if the process could not be asked.
  static std::optional<Search> begin(const wick_task_ids& ids);

  // If it is Waiting, call again once FileStore::awaited() is done.
  Eventual<std::optional<Found>> resume(Search& search, const wick_task_ids& ids);

  // From the executable alone, for a process that has not been searched.
  std::shared_ptr<runtime::Image> image_of(const wick_task_ids& ids,
                                           const wick_file_key& executable);

 private:
  // Size and time, which are the same to the kernel and to stat.
  using Launcher = std::array<uint64_t, 2>;

  FileStore& files_;
  sandbox::Reader& reader_;
  application::Applications& applications_;
  // Executables such as `java`, which load their runtime only after they start.
  Lru<Launcher, std::weak_ptr<runtime::Image>, BytesHash> launchers_{64};
};

}  // namespace wick::sampler
