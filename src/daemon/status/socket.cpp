#include "status/socket.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <array>
#include <filesystem>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/time.hpp"
#include "history/access.hpp"

namespace wick::status {
namespace {

using namespace std::chrono_literals;

constexpr const char* socket_name = "status.sock";
constexpr size_t max_report_bytes = 8 << 20;
constexpr int pause_between_callers_ms = 50;

sockaddr_un unix_address(std::string_view name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

// Through the descriptor, because an address holds only 108 bytes.
sockaddr_un file_address(const Fd& folder) {
  return unix_address(fmt::format("/proc/self/fd/{}/{}", folder.get(), socket_name));
}

sockaddr_un abstract_address(const std::string& state_dir) {
  std::error_code ignored;
  const std::string path =
      std::filesystem::weakly_canonical(std::filesystem::absolute(state_dir, ignored), ignored) /
      "";
  // The end of a long path tells more than its start.
  const size_t kept = std::min<size_t>(path.size(), 100);
  return unix_address(fmt::format("{}wick:{}", '\0', path.substr(path.size() - kept)));
}

Fd stream_socket() {
  return Fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
}

Result<Fd> connect_to(const sockaddr_un& address) {
  Fd fd = stream_socket();
  if (connect(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return fail_errno("cannot connect to {}", socket_name);
  }
  return fd;
}

Result<Fd> listen_at(const sockaddr_un& address) {
  Fd fd = stream_socket();
  if (bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(fd.get(), 32) != 0) {
    return fail_errno("cannot listen on {}", socket_name);
  }
  return fd;
}

std::optional<ucred> peer_of(const Fd& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return peer;
}

// Root, this process's user, or the directory's owner.
bool is_trusted(const Fd& connection, const std::string& state_dir) {
  const auto peer = peer_of(connection);
  struct stat folder{};
  return peer && (peer->uid == 0 || peer->uid == geteuid() ||
                  (stat(state_dir.c_str(), &folder) == 0 && peer->uid == folder.st_uid));
}

Result<Fd> connect_to_agent(const std::string& state_dir) {
  auto agent = open_file(state_dir, O_PATH | O_DIRECTORY).and_then([](const Fd& folder) {
    return connect_to(file_address(folder));
  });
  if (agent) return agent;
  auto fallback = connect_to(abstract_address(state_dir));
  if (fallback && is_trusted(*fallback, state_dir)) return fallback;
  const int code = agent.error().system_code;
  if (code == EACCES) {
    return fail(ErrorKind::Failed, "cannot reach the agent in {}: Permission denied; {}", state_dir,
                history::how_to_get_access(state_dir));
  }
  if (code != ENOENT && code != ECONNREFUSED) {
    return system_failure(code, "cannot reach the agent in " + state_dir);
  }
  if (fallback) {
    return fail(ErrorKind::Failed,
                "what answers for {} runs as a user who does not own it; ask as that user",
                state_dir);
  }
  return fail(ErrorKind::Gone, "no agent is running with the state directory {}", state_dir);
}

// Where the state directory is not the gate, the folder `history` in it is.
bool share_as_history(const Fd& folder, const Fd& socket) {
  const std::string path = fmt::format("/proc/self/fd/{}", socket.get());
  struct stat gate{};
  if (fstatat(folder.get(), "history", &gate, AT_SYMLINK_NOFOLLOW) != 0) gate = {};
  mode_t mode = 0666;
  if ((gate.st_mode & S_IXOTH) == 0) {
    const bool has_group = (gate.st_mode & S_IXGRP) != 0 &&
                           chown(path.c_str(), static_cast<uid_t>(-1), gate.st_gid) == 0;
    mode = has_group ? 0660 : 0600;
  }
  return chmod(path.c_str(), mode) == 0;
}

bool is_ready_by(const Fd& fd, short event, SteadyTime deadline) {
  pollfd ready{fd.get(), event, 0};
  const auto left = (deadline - steady_now()) / 1ms;
  return left > 0 && poll(&ready, 1, static_cast<int>(left)) > 0;
}

void send_report(const Fd& caller, std::string_view report) {
  const SteadyTime deadline = steady_now() + 1s;
  while (!report.empty() && is_ready_by(caller, POLLOUT, deadline)) {
    const ssize_t size = send(caller.get(), report.data(), report.size(), MSG_NOSIGNAL);
    if (size < 0) return;
    report.remove_prefix(static_cast<size_t>(size));
  }
}

}  // namespace

Result<std::unique_ptr<StatusSocket>> StatusSocket::open(const std::string& state_dir,
                                                         Answer answer) {
  std::unique_ptr<StatusSocket> self(new StatusSocket());
  self->state_dir_ = state_dir;
  self->path_ = fmt::format("{}/{}", state_dir, socket_name);
  self->stop_.reset(eventfd(0, EFD_CLOEXEC));
  if (!self->stop_) return fail_errno("cannot listen on {}", self->path_);
  if (!self->bind_file()) self->listener_ = TRY(listen_at(abstract_address(state_dir)));
  try {
    self->thread_ = std::thread(&StatusSocket::serve, self.get(), std::move(answer));
  } catch (const std::system_error& error) {
    return system_failure(error.code().value(), "cannot start the status thread");
  }
  return self;
}

Result<> StatusSocket::bind_file() {
  const Fd folder = TRY(open_file(state_dir_, O_PATH | O_DIRECTORY));
  struct stat node{};
  if (fstatat(folder.get(), socket_name, &node, AT_SYMLINK_NOFOLLOW) == 0 &&
      S_ISSOCK(node.st_mode)) {
    const auto other = connect_to(file_address(folder));
    if (!other && other.error().system_code == ECONNREFUSED) unlinkat(folder.get(), socket_name, 0);
  }
  listener_ = TRY(listen_at(file_address(folder)));
  // By descriptor, so that a link put in its place is not followed.
  Fd bound(openat(folder.get(), socket_name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (fstat(bound.get(), &node) != 0 || !S_ISSOCK(node.st_mode) || node.st_nlink != 1 ||
      !share_as_history(folder, bound)) {
    return fail(ErrorKind::Failed, "cannot share {}", path_);
  }
  node_ = std::move(bound);
  return {};
}

StatusSocket::~StatusSocket() {
  if (!thread_.joinable()) return;
  if (node_ && is_in_place()) unlink(path_.c_str());
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

bool StatusSocket::is_in_place() const {
  if (!node_) return faccessat(AT_FDCWD, state_dir_.c_str(), W_OK, AT_EACCESS) != 0;
  struct stat ours{};
  struct stat found{};
  return fstat(node_.get(), &ours) == 0 && lstat(path_.c_str(), &found) == 0 &&
         ours.st_dev == found.st_dev && ours.st_ino == found.st_ino;
}

void StatusSocket::serve(const Answer& answer) const {
  pthread_setname_np(pthread_self(), "wick-status");
  std::array<pollfd, 2> events = {{{stop_.get(), POLLIN, 0}, {listener_.get(), POLLIN, 0}}};
  while (true) {
    poll(events.data(), events.size(), -1);
    try {
      const Fd caller(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (caller && (node_ || is_trusted(caller, state_dir_))) send_report(caller, answer());
    } catch (const std::exception& error) {
      log::error("cannot report the status: {}", error.what());
    }
    if (poll(events.data(), 1, pause_between_callers_ms) > 0) return;
  }
}

Result<pid_t> find_agent(const std::string& state_dir) {
  const auto peer = peer_of(TRY(connect_to_agent(state_dir)));
  if (peer && peer->pid > 0) return peer->pid;
  return fail(ErrorKind::Failed, "the agent in {} runs in another PID namespace; run this there",
              state_dir);
}

Result<std::string> ask_agent(const std::string& state_dir) {
  const Fd agent = TRY(connect_to_agent(state_dir));
  const SteadyTime deadline = steady_now() + 5s;
  std::string report;
  std::array<char, 16384> block;
  while (report.size() <= max_report_bytes && is_ready_by(agent, POLLIN, deadline)) {
    const ssize_t size = read(agent.get(), block.data(), block.size());
    if (size <= 0) return report;
    report.append(block.data(), static_cast<size_t>(size));
  }
  return fail(ErrorKind::Failed, "the agent in {} gave no whole answer in 5s; is it stopped?",
              state_dir);
}

}  // namespace wick::status
