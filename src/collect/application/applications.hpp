// The application that each process runs, where its executable does not tell. That is settled when
// the process is first seen, since files that change later are not what it has loaded.
// The collector's thread. Remembers 4,096 processes and the last readings of 256 launches. After
// the first 3 s, reading files takes at most 2% of the time, and 0.5% for one launch.
#pragma once

#include "application/invocation.hpp"
#include "application/program.hpp"
#include "application/reading.hpp"
#include "application/saved_versions.hpp"
#include "base/budget.hpp"
#include "base/lru.hpp"

namespace wick::application {

struct Host {
  std::string_view runtime;  // empty for a compiled program
  uint32_t pid = 0;
  uint32_t tid = 0;
  // Of the executable that it was known to run.
  uint64_t executable_size = 0;
  uint64_t executable_modified_ns = 0;
  OwnLibraries libraries = OwnLibraries::None;
};

class Applications {
 public:
  // Borrows `reader`. With a `state_dir`, versions outlast a restart of the agent.
  Applications(sandbox::Reader& reader, const std::string& state_dir)
      : reader_(reader), saved_(state_dir) {}

  Program find(const Host& host);

  void forget_ended();

 private:
  struct Known {
    ProcessStart start;
    std::shared_ptr<const Launch> launch;  // null if it runs no application
    Program program;
    bool has_workers = false;
    bool is_settled = true;      // false until its files could be read
    uint64_t newest_worker = 0;  // when that started
  };

  // The files were like this from `reading.changed_ns` until `until_ns`.
  struct Period {
    Reading reading;
    int64_t until_ns = 0;
  };

  struct Readings {
    std::vector<Period> periods;  // the newest last
    Budget budget{200, std::chrono::seconds(2)};
  };

  Program of_ended(const Host& host);
  Known* known(const ProcessStart& start, std::string_view runtime);
  Known examine(const Host& host, const ProcessStart& start);
  std::shared_ptr<const Launch> find_launch(const Host& host, std::vector<ProcessStart>& family);
  Known load(const Host& host, const ProcessStart& start,
             const std::shared_ptr<const Launch>& launch, bool has_called_exec);
  Result<Reading> reading_at(const Host& host, const Launch& launch, int64_t time_ns);
  void pass_up(const Known& worker, uint32_t parent);

  sandbox::Reader& reader_;
  SavedVersions saved_;
  Lru<uint32_t, Known> processes_{4096};
  Lru<size_t, Readings> readings_{256};    // by a hash of the launch
  Lru<size_t, bool> with_libraries_{256};  // executables that have run with some of their own
  Budget budget_{50, std::chrono::seconds(3)};
  int64_t began_ns_ = wall_now().time_since_epoch().count();
};

}  // namespace wick::application
