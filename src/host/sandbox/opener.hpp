// What a job may do in the opener process. Before each touch of a file system it notes which one,
// so that the agent knows what it is stuck on, and it touches none that is known to be stuck.
// A path may lead through 40 symbolic links.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/byte_reader.hpp"
#include "sandbox/channel.hpp"
#include "sandbox/handles.hpp"
#include "sandbox/mounts.hpp"

namespace wick::sandbox {

class Opener {
 public:
  // `note` is a file that takes one MountKey.
  Opener(std::vector<Fd> handles, std::vector<uint64_t> refused_devices, int note)
      : handles_(std::move(handles)), refused_(std::move(refused_devices)), note_(note) {}

  // Those that came with the job.
  size_t handle_count() const { return handles_.size(); }
  int handle(size_t index) const { return handles_.at(index).get(); }

  // Call it before any use of the file. Unavailable if its file system is stuck.
  [[nodiscard]] Result<CachedStatus> enter(int handle);
  // What follows may wait for any of the job's handles.
  void leave();

  // For reading, if it is a regular file.
  [[nodiscard]] Result<Fd> open(int handle);

  // A handle of `path` as a process with that root and working directory resolves it. Every folder
  // on the way is shown to `may_search`, if there is one.
  using Permission = std::function<bool(int folder)>;
  [[nodiscard]] Result<Fd> locate(int root, int cwd, std::string_view path,
                                  const Permission& may_search = {});

  // The latest ctime of a symbolic link that locate() has followed since the last call.
  int64_t take_newest_link_ns() { return std::exchange(newest_link_ns_, 0); }

  // Opens the files and has the parser work on them. Its socket is the job's last handle.
  [[nodiscard]] Result<std::string> ask_parser(std::string_view call, std::span<const int> handles);

  // A handle to go back with the reply.
  void give(Fd handle) { given_.push_back(std::move(handle)); }
  std::span<const Fd> given() const { return given_; }

 private:
  std::vector<Fd> handles_;
  std::vector<uint64_t> refused_;
  int note_;
  int64_t newest_link_ns_ = 0;
  std::vector<Fd> given_;
};

// The job that opens each handle but the last, which is a parser's socket, and has that parser
// work on them. Neither the request nor the reply is looked into.
[[nodiscard]] Result<std::string> relay_to_parser(Opener& opener, ByteReader& request);

}  // namespace wick::sandbox
