// Runs jobs on outside files and waits for each, but not for a file system that has stopped
// answering: that costs one wait, and from then on its files are refused at once. One thread.
//
// Errors: Unavailable is no fault of the file's, and asking again later may succeed. With the
// system code ETIMEDOUT the job was still at work at its deadline. Invalid: it killed its parser.
#pragma once

#include "sandbox/sandbox.hpp"

namespace wick::sandbox {

class Reader {
 public:
  // `patience` is how long a helper may sleep in one call to a FUSE or network file system.
  explicit Reader(std::shared_ptr<Sandbox> sandbox, ParserOptions options = {},
                  Duration patience = std::chrono::seconds(1))
      : sandbox_(std::move(sandbox)), options_(std::move(options)), patience_(patience) {}

  template <typename Value>
  [[nodiscard]] Result<Value> run(const Job<Value>& job, SteadyTime deadline = usual_deadline()) {
    return decode<Value>(TRY(exchange(job, deadline)).bytes);
  }

  // A handle of `path`, with it and its symbolic links resolved as if `root` were "/".
  [[nodiscard]] Result<Fd> locate(int root, const std::string& path);

  // Of a regular file. Fewer bytes at its end.
  [[nodiscard]] Result<std::string> read(int handle, uint64_t offset, uint64_t size);

  // How much data a parser may have. A change ends the running one.
  void allow(uint64_t data_bytes);

  // Ends the processes, which gives all their memory back.
  void rest() { helper_.reset(); }

  // How many jobs have ended as Unavailable.
  uint64_t refusals() const { return refusals_; }

 private:
  static SteadyTime usual_deadline() { return steady_now() + std::chrono::seconds(10); }

  Result<Message> exchange(const Request& request, SteadyTime deadline);
  Result<Message> await_reply(SteadyTime deadline);

  std::shared_ptr<Sandbox> sandbox_;
  ParserOptions options_;
  Duration patience_;
  std::unique_ptr<Helper> helper_;
  uint64_t refusals_ = 0;
};

}  // namespace wick::sandbox
