// Downloads debug files from debuginfod servers, one at a time, on a thread of its own. Its methods
// are for the reporter's thread. At most 256 files wait; of 4,096 it remembers not to ask again for
// an hour, or for 5 minutes after a failure.
#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/lru.hpp"
#include "debuginfod/cache.hpp"
#include "debuginfod/options.hpp"

namespace wick::http {
class Client;
}

namespace wick::debuginfod {

class Fetcher {
 public:
  // Starts no thread until a file is wanted.
  [[nodiscard]] static Result<std::unique_ptr<Fetcher>> create(
      const Options& options, std::shared_ptr<sandbox::Sandbox> sandbox);
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;
  ~Fetcher();

  // The file if it is here. If not, it is asked for.
  Fd find(const std::string& build_id);

  // As find(), after waiting for the answer with what patience is left.
  Fd wait_for(const std::string& build_id);

 private:
  struct Server {
    std::string url;
    std::vector<std::string> headers;
  };

  Fetcher(const Options& options, std::shared_ptr<sandbox::Sandbox> sandbox,
          std::vector<Server> servers, std::unique_ptr<http::Client> client);

  void run();
  // How long to leave that file alone.
  Duration fetch(const std::string& build_id);
  [[nodiscard]] Result<> download(const Server& server, const std::string& build_id, int fd,
                                  uint64_t max_bytes);

  const Cache cache_;
  const std::vector<Server> servers_;
  const std::unique_ptr<http::Client> client_;
  Duration patience_;
  bool has_waited_ = false;
  SteadyTime next_warning_;  // the downloading thread's

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> wanted_;  // the first is being fetched
  Lru<std::string, SteadyTime> not_before_{4096};
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace wick::debuginfod
