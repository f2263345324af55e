#include "sampler/file_opener.hpp"

#include <elf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>

namespace wick::sampler {
namespace {

// Every 64-bit process has the same one.
Result<MappedFile> copy_own_vdso() {
  const auto* header = reinterpret_cast<const Elf64_Ehdr*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return fail(ErrorKind::Failed, "this process has no vDSO");
  Fd fd(memfd_create("vdso", MFD_CLOEXEC));
  if (!fd) return fail_errno("cannot copy the vDSO");
  TRY(write_all(fd.get(), {reinterpret_cast<const char*>(header),
                           header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)}));
  const FileIdentity identity = TRY(identify(fd.get()));
  return MappedFile{"[vdso]", std::move(fd), identity};
}

// Devices are not compared, nor inodes in full: overlayfs and btrfs show stat other numbers.
Result<uint32_t> search_roots(sandbox::Opener& opener, wick_file_key key, const std::string& path) {
  Result<uint32_t> outcome = fail(ErrorKind::Gone, "the file has gone or changed");
  for (uint32_t index = 0; index < opener.handle_count(); ++index) {
    auto file = if_described(opener.locate(opener.handle(index), opener.handle(index), path), key);
    // No process vouches for this one, so it may not have been touched at all.
    if (file && static_cast<uint32_t>(file->identity.inode ^ key.inode) == 0 &&
        static_cast<uint64_t>(file->identity.changed_ns) == key.changed_ns) {
      opener.give(std::move(file->fd));
      return index;
    }
    if (!file && file.error().kind == ErrorKind::Unavailable) outcome = Failure(file.error());
  }
  return outcome;
}

// A mount point is always in the kernel's cache, so no file system is asked.
Fd mounted_debug_folder(int root, uint64_t root_mount_id) {
  Fd folder = sandbox::locate_in_cache(root, "/usr/lib/debug").value_or(Fd()).value_or(Fd());
  const auto status = sandbox::cached_status(folder.get());
  return status && status->mount_id != root_mount_id ? std::move(folder) : Fd();
}

}  // namespace

Result<MappedFile> if_described(Result<Fd> handle, const wick_file_key& key) {
  Fd fd = TRY(std::move(handle));
  const sandbox::CachedStatus status = TRY(sandbox::cached_status(fd.get()));
  if (!S_ISREG(status.mode) || status.identity.size != key.size ||
      static_cast<uint64_t>(status.identity.modified_ns) != key.modified_ns) {
    return fail(ErrorKind::Gone, "the file has changed");
  }
  return MappedFile{{}, std::move(fd), status.identity, status.born_ns};
}

std::optional<wick_file_key> describe_file(const FileUser& user, const std::string& path) {
  if (path == "[vdso]") return wick_file_key{.is_vdso = 1};
  const auto status =
      sandbox::handle_through_proc(user.ids.tid, user.link).and_then([](const Fd& handle) {
        return sandbox::cached_status(handle.get());
      });
  if (!status) {
    errno = status.error().system_code;
    return std::nullopt;
  }
  const auto& [device, inode, size, modified_ns, changed_ns] = status->identity;
  return wick_file_key{inode, size, static_cast<uint64_t>(modified_ns),
                       static_cast<uint64_t>(changed_ns), major(device) << 20 | minor(device)};
}

Result<MappedFile> FileOpener::through_process(const wick_file_key& key, const std::string& path,
                                               const FileUser& user) {
  if (key.is_vdso != 0) return copy_own_vdso();
  // The thread first: a main thread that has exited leads nowhere.
  auto file = if_described(sandbox::handle_through_proc(user.ids.tid, user.link), key);
  if (!file) file = if_described(sandbox::handle_through_proc(user.ids.pid, user.link), key);
  if (!file) return file;
  file->path = path;
  for (auto& root : roots_of(user.ids, 1)) file->root = std::move(root);
  return file;
}

PathSearch FileOpener::by_path(const wick_file_key& key, const std::string& path,
                               const wick_task_ids& user) {
  PathSearch search{roots_of(user, SIZE_MAX)};
  std::vector<int> handles;
  handles.reserve(search.roots.size());
  for (const auto& root : search.roots) handles.push_back(root->top.get());
  search.job = sandbox::in_opener<search_roots>(std::move(handles), key, path);
  return search;
}

std::vector<std::shared_ptr<const Root>> FileOpener::roots_of(const wick_task_ids& user,
                                                              size_t most) {
  std::erase_if(roots_, [](const auto& entry) { return entry.second.expired(); });
  std::vector<std::shared_ptr<const Root>> roots;
  for (const uint32_t id : {user.tid, user.pid, user.parent_pid, static_cast<uint32_t>(getpid())}) {
    if (roots.size() == most) break;
    auto handle = sandbox::handle_through_proc(id, "root");
    if (!handle) continue;
    const auto status = sandbox::cached_status(handle->get());
    if (!status) continue;
    auto& known = roots_[{status->mount_id, status->identity.inode}];
    auto root = known.lock();
    Fd debug_folder = mounted_debug_folder(handle->get(), status->mount_id);
    if (!root || (debug_folder && !root->debug_folder))
      known = root = std::make_shared<Root>(Root{std::move(*handle), std::move(debug_folder)});
    if (std::ranges::count(roots, root) == 0) roots.push_back(std::move(root));
  }
  return roots;
}

}  // namespace wick::sampler
