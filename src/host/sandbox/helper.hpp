// The pair of processes that runs one job at a time: an opener, and a parser that gets its files
// from the opener. Each is started when a job needs it. Neither holds anything of the agent's, or
// any file between jobs, so one that is stuck for good keeps no successor from starting.
// One thread.
#pragma once

#include <functional>

#include "sandbox/job.hpp"
#include "sandbox/launcher.hpp"

namespace wick::sandbox {

class Sandbox;

struct ParserOptions {
  ChildOptions child = {"wick-parser", 64 << 20};
  std::function<Fd()> open_own_file;  // may be empty
};

class Helper {
 public:
  // How often to call look() while a reply is awaited.
  static constexpr Duration between_looks = std::chrono::milliseconds(100);

  // Borrows `sandbox`.
  Helper(Sandbox& sandbox, ParserOptions options)
      : sandbox_(sandbox), options_(std::move(options)) {}

  // It keeps off file systems that have been silent for `patience`.
  // A failure here is no file's fault, and has the kind Unavailable.
  [[nodiscard]] Result<> begin(const Request& request, Duration patience);

  // Readable once the job is done.
  int socket() const { return opener_->socket(); }
  bool has_replied() const { return !is_quiet(socket()); }

  // The job's value, and the handles that it gave. Invalid means that its parser died of it.
  [[nodiscard]] Result<Message> finish();

  // How long both processes have slept without once waking, counted in looks, so that neither a
  // busy machine nor a paused agent adds to it.
  Duration look();

  // The file system that the job waits for; several if its parser is reading from several.
  std::vector<Mount> suspects() const;

 private:
  Result<> start_children(bool with_parser);

  Sandbox& sandbox_;
  ParserOptions options_;
  Fd note_;
  std::unique_ptr<Launcher::Child> opener_;
  std::unique_ptr<Launcher::Child> parser_;
  std::vector<MountKey> mounts_;  // of the job's handles
  std::string wake_ups_;          // as last seen
  Duration asleep_{};
};

}  // namespace wick::sandbox
