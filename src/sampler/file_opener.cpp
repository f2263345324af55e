#include "sampler/file_opener.hpp"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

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
  return MappedFile{"[vdso]", std::move(fd), identity, nullptr};
}

// Devices are not compared, nor inodes in full: overlayfs and btrfs show stat other numbers.
Result<MappedFile> if_described(Result<Fd> opened, const wick_file_key& key, bool check_inode) {
  Fd fd = TRY(std::move(opened));
  const FileIdentity identity = TRY(identify(fd.get()));
  if (identity.size != key.size || static_cast<uint64_t>(identity.modified_ns) != key.modified_ns ||
      (check_inode && static_cast<uint32_t>(identity.inode ^ key.inode) != 0)) {
    return fail(ErrorKind::Gone, "the file has changed");
  }
  return MappedFile{{}, std::move(fd), identity, nullptr};
}

Result<Fd> open_link(uint32_t id, const std::string& link) {
  return open_regular(fmt::format("/proc/{}/{}", id, link));
}

Result<Fd> open_root(uint32_t id) {
  return open_file(fmt::format("/proc/{}/root", id), O_PATH | O_DIRECTORY);
}

}  // namespace

std::string map_files_link(uint64_t start, uint64_t end) {
  return fmt::format("map_files/{:x}-{:x}", start, end);
}

std::optional<wick_file_key> describe_file(const FileUser& user, const std::string& path) {
  if (path == "[vdso]") return wick_file_key{.is_vdso = 1};
  struct stat status{};
  if (stat(fmt::format("/proc/{}/{}", user.ids.tid, user.link).c_str(), &status) != 0) {
    return std::nullopt;
  }
  return wick_file_key{
      .inode = status.st_ino,
      .size = static_cast<uint64_t>(status.st_size),
      .modified_ns = static_cast<uint64_t>(status.st_mtim.tv_sec) * 1'000'000'000 +
                     static_cast<uint64_t>(status.st_mtim.tv_nsec),
      .device = major(status.st_dev) << 20 | minor(status.st_dev),
  };
}

Result<MappedFile> FileOpener::open(const wick_file_key& key, const std::string& path,
                                    const FileUser& user) {
  if (key.is_vdso != 0) return copy_own_vdso();
  // The thread first: a main thread that has exited leads nowhere.
  auto file = if_described(open_link(user.ids.tid, user.link), key, false);
  if (!file) file = if_described(open_link(user.ids.pid, user.link), key, false);

  const auto self = static_cast<uint32_t>(getpid());
  for (const uint32_t holder : {user.ids.tid, user.ids.pid, user.ids.parent_pid, self}) {
    auto root = root_of(holder);
    if (!root) continue;
    if (!file) file = if_described(open_regular_in_root(root->get(), path), key, true);
    if (!file) continue;
    file->root = std::move(root);
    break;
  }
  if (file) file->path = path;
  return file;
}

std::shared_ptr<const Fd> FileOpener::root_of(uint32_t pid) {
  auto fd = open_root(pid);
  struct statx status{};
  if (!fd || statx(fd->get(), "", AT_EMPTY_PATH, STATX_INO | STATX_MNT_ID, &status) != 0) {
    return nullptr;
  }
  std::erase_if(roots_, [](const auto& entry) { return entry.second.expired(); });
  auto& known = roots_[{status.stx_mnt_id, status.stx_ino}];
  auto root = known.lock();
  if (!root) known = root = std::make_shared<const Fd>(std::move(*fd));
  return root;
}

}  // namespace wick::sampler
