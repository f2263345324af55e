#include "sandbox/opener.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <climits>

#include "base/text.hpp"

namespace wick::sandbox {
namespace {

constexpr int max_links = 40;

Result<Fd> step(int folder, const std::string& name) {
  Fd handle(openat(folder, name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
  if (!handle) return fail_errno("cannot open {}", name);
  return handle;
}

Result<std::string> target_of(int link) {
  std::array<char, PATH_MAX> target;
  const ssize_t size = readlinkat(link, "", target.data(), target.size());
  if (size < 0) return fail_errno("cannot read a symbolic link");
  return std::string(target.data(), static_cast<size_t>(size));
}

}  // namespace

Result<CachedStatus> Opener::enter(int handle) {
  const CachedStatus status = TRY(cached_status(handle));
  if (std::ranges::count(refused_, status.identity.device) != 0) {
    return fail(ErrorKind::Unavailable, "its file system does not answer");
  }
  const MountKey key{status.identity.device, status.mount_id};
  if (pwrite(note_, &key, sizeof key, 0) < 0) return fail_errno("cannot note a mount");
  return status;
}

void Opener::leave() {
  const MountKey none;
  [[maybe_unused]] const ssize_t written = pwrite(note_, &none, sizeof none, 0);
}

Result<Fd> Opener::open(int handle) {
  TRY(enter(handle));
  return open_regular(fmt::format("/proc/self/fd/{}", handle));
}

// One name at a time, because the kernel's own walk would not say where it waits.
Result<Fd> Opener::locate(int root, int cwd, std::string_view path, const Permission& may_search) {
  const CachedStatus top = TRY(cached_status(root));
  std::string rest(path);
  int start = rest.starts_with('/') ? root : cwd;
  std::vector<Fd> trail;
  const auto here = [&] { return trail.empty() ? start : trail.back().get(); };
  Fd above_start;
  for (int links = 0; !rest.empty();) {
    const std::string name = rest.substr(0, rest.find('/'));
    rest.erase(0, name.size() + 1);
    if (name.empty()) continue;
    const CachedStatus folder = TRY(enter(here()));
    if (!S_ISDIR(folder.mode)) return system_failure(ENOTDIR, path);
    if (may_search && !may_search(here())) return system_failure(EACCES, path);
    const bool is_top =
        folder.mount_id == top.mount_id && folder.identity.inode == top.identity.inode;
    if (name == "." || (name == ".." && is_top)) continue;
    // Back the way it came, so that moving a folder meanwhile cannot lead out of the root.
    if (name == ".." && !trail.empty()) {
      trail.pop_back();
    } else if (name == "..") {
      above_start = TRY(step(start, name));
      start = above_start.get();
    } else if (Fd next = TRY(step(here(), name)); !S_ISLNK(TRY(cached_status(next.get())).mode)) {
      trail.push_back(std::move(next));
    } else {
      if (++links > max_links) return system_failure(ELOOP, path);
      const int64_t changed_ns = TRY(cached_status(next.get())).identity.changed_ns;
      newest_link_ns_ = std::max(newest_link_ns_, changed_ns);
      rest = fmt::format("{}/{}", TRY(target_of(next.get())), rest);
      if (!rest.starts_with('/')) continue;
      trail.clear();
      start = root;
    }
  }
  return Fd(fcntl(here(), F_DUPFD_CLOEXEC, 0));
}

Result<std::string> Opener::ask_parser(std::string_view call, std::span<const int> handles) {
  const int parser = handles_.back().get();
  std::vector<Fd> files;
  const auto ask = [&]() -> Result<std::string> {
    std::vector<int> numbers;
    for (const int each : handles) {
      Fd file = TRY(open(each));
      numbers.push_back(files.emplace_back(std::move(file)).get());
    }
    leave();
    auto reply = send_message(parser, call, numbers, no_deadline).and_then([parser] {
      return receive_message(parser, no_deadline);
    });
    if (!reply) return fail(ErrorKind::Invalid, "{}", reply.error().message);
    return std::move(reply->bytes);
  };
  auto reply = ask();
  // Closing waits for a FUSE server too.
  for (Fd& file : files) {
    std::ignore = enter(file.get());
    file.reset();
  }
  return reply;
}

Result<std::string> relay_to_parser(Opener& opener, ByteReader& request) {
  const auto rest = request.bytes(request.remaining());
  std::vector<int> handles;
  while (handles.size() + 1 < opener.handle_count())
    handles.push_back(opener.handle(handles.size()));
  return opener.ask_parser(std::string(rest.begin(), rest.end()), handles);
}

}  // namespace wick::sandbox
