// The agent's side of a launcher process, and of each process that it starts. Any thread.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "sandbox/channel.hpp"
#include "sandbox/children.hpp"

namespace wick::sandbox {

struct ChildOptions {
  std::string_view name;
  uint64_t data_bytes = 0;
  std::chrono::seconds idle_lifetime{120};  // 0: it stays
  bool has_own_allowance = false;           // of the memory limit, so it is not weighed
};

class Launcher {
 public:
  // Ends the process when it goes. One thread.
  class Child {
   public:
    Child(Launcher& launcher, pid_t pid, Fd socket, std::chrono::seconds idle_lifetime)
        : launcher_(launcher), pid_(pid), socket_(std::move(socket)), lifetime_(idle_lifetime) {}
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() { launcher_.end(pid_, socket()); }

    pid_t pid() const { return pid_; }
    int socket() const { return socket_.get(); }

    // For one more job. False if it has ended, or has been idle so long that it is about to.
    bool claim();

   private:
    Launcher& launcher_;
    pid_t pid_;
    Fd socket_;
    Duration lifetime_;
    SteadyTime used_at_ = steady_now();
  };

  explicit Launcher(Role role) : role_(role) {}
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher() { stop(); }

  // Starts the launcher unless it runs. That is cheapest while the program has one thread.
  [[nodiscard]] Result<> prepare();

  // The child finds `own_file`, unless that is -1, at own_file_descriptor.
  [[nodiscard]] Result<std::unique_ptr<Child>> launch(const ChildOptions& options, int own_file);

  // The launcher's heap, and what each child has added to its copy.
  uint64_t heap_bytes();

 private:
  Result<> start();
  void stop();
  void end(pid_t child, int socket);

  const Role role_;
  std::mutex mutex_;
  pid_t pid_ = 0;
  Fd socket_;
  std::map<int, pid_t> weighed_;  // by socket
};

}  // namespace wick::sandbox
