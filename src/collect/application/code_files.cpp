#include "application/code_files.hpp"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>
#include <array>
#include <climits>

#include "application/names.hpp"
#include "base/hash.hpp"

namespace wick::application {
namespace {

constexpr size_t max_folder_names = 8192;
constexpr size_t max_folders = 8192;
constexpr size_t max_digests = 16384;
constexpr uint64_t max_digested_bytes = 256 << 20;

struct DigestKey {
  FileIdentity identity;
  uint64_t rights = 0;
  uint64_t language = 0;

  bool operator==(const DigestKey&) const = default;
};

std::string path_of_handle(int handle) {
  std::array<char, PATH_MAX> path;
  const std::string link = fmt::format("/proc/self/fd/{}", handle);
  const ssize_t size = readlinkat(AT_FDCWD, link.c_str(), path.data(), path.size());
  return {path.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

bool has_ending(std::string_view name, std::string_view endings) {
  const size_t dot = name.rfind('.');
  return dot != name.npos && is_among(name.substr(dot + 1), endings);
}

}  // namespace

CodeFiles::CodeFiles(sandbox::Opener& opener, const Credentials& credentials,
                     std::string first_folder)
    : opener_(opener),
      credentials_(credentials),
      first_folder_(std::move(first_folder)),
      root_(path_of_handle(opener.handle(0))),
      rights_(hash_text(sandbox::encode(credentials))) {}

void CodeFiles::note(const Error& error) {
  constexpr std::array lasting = {ENOENT, EACCES, EPERM, ENOTDIR, ELOOP, ENAMETOOLONG};
  if (outcome_ && std::ranges::count(lasting, error.system_code) == 0) outcome_ = Failure(error);
}

Fd CodeFiles::locate(int from, std::string_view path) {
  if (!outcome_ || from < 0 || path.empty()) return {};
  const auto is_theirs = [this](int handle) { return may_read(credentials_, handle); };
  Fd handle = noted(opener_.locate(opener_.handle(0), from, path, is_theirs)).value_or(Fd());
  return handle && noted(opener_.enter(handle.get())) && is_theirs(handle.get()) ? std::move(handle)
                                                                                 : Fd();
}

// Neighbours come together, so the way to them is walked once. Good until the next call.
int CodeFiles::folder_handle(std::string_view path) {
  if (!path.starts_with('/') || path.size() > PATH_MAX) return -1;
  if (path == "/") return opener_.handle(0);
  if (const Fd* known = folders_.find(std::string(path))) return known->get();
  Fd handle = locate(folder_handle(folder_of(path)), base_name(path));
  return folders_.insert(std::string(path), std::move(handle)).get();
}

Fd CodeFiles::open_handle(const CodeFile& file) {
  return locate(folder_handle(folder_of(file.path)), file.name());
}

CodeFile CodeFiles::describe(const Fd& handle) {
  const auto status = handle ? noted(sandbox::cached_status(handle.get())) : std::nullopt;
  if (!status || (!S_ISDIR(status->mode) && !S_ISREG(status->mode))) return {};
  std::string path = path_of_handle(handle.get());
  if (root_ != "/" && path.starts_with(root_)) path.erase(0, root_.size());
  return {path.empty() ? "/" : path, *status};
}

CodeFile CodeFiles::find(std::string_view path) {
  opener_.take_newest_link_ns();
  CodeFile file = describe(locate(opener_.handle(1), path));
  if (!file && !path.empty() && !path.starts_with('/') && first_folder_.starts_with('/'))
    file = describe(locate(opener_.handle(0), fmt::format("{}/{}", first_folder_, path)));
  // A link such as "current" may have led to other files when the process started.
  if (file) changed_ns_ = std::max(changed_ns_, opener_.take_newest_link_ns());
  return file;
}

CodeFile CodeFiles::find(const CodeFile& folder, std::string_view path) {
  return describe(locate(folder_handle(folder.path), path));
}

void CodeFiles::add_entry(int folder, std::string path, std::vector<CodeFile>& entries) {
  const std::string name(base_name(path));
  auto status = noted(sandbox::cached_status(folder, name.c_str()));
  if (status && S_ISLNK(status->mode)) status = describe(locate(folder, name)).status;
  if (status && (S_ISDIR(status->mode) || S_ISREG(status->mode)))
    entries.push_back({std::move(path), *status});
}

std::vector<CodeFile> CodeFiles::list(const CodeFile& folder, std::string_view endings) {
  const int handle = folder.is_folder() ? folder_handle(folder.path) : -1;
  if (handle < 0 || !noted(opener_.enter(handle)) || !may_read(credentials_, handle) ||
      !may_list(credentials_, handle)) {
    return {};
  }
  const std::string own_path = fmt::format("/proc/self/fd/{}", handle);
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(own_path.c_str()), closedir);
  if (!directory) note(fail_errno("cannot list {}", folder.path).value());
  std::vector<std::string> names;
  size_t count = 0;
  while (const dirent* entry = directory ? readdir(directory.get()) : nullptr) {
    if (++count > max_folder_names) return {};
    if (entry->d_name[0] != '.' && (entry->d_type != DT_REG || has_ending(entry->d_name, endings)))
      names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names);
  std::vector<CodeFile> entries;
  const std::string_view prefix = folder.path == "/" ? "" : std::string_view(folder.path);
  for (const std::string& name : names)
    add_entry(handle, fmt::format("{}/{}", prefix, name), entries);
  std::erase_if(entries, [endings](const CodeFile& each) {
    return !each.is_folder() && !has_ending(each.name(), endings);
  });
  return entries;
}

bool CodeFiles::is_first_visit(const CodeFile& folder) {
  return visited_.size() < max_folders &&
         visited_.emplace(folder.status.identity.device, folder.status.identity.inode).second;
}

void CodeFiles::use(const CodeFile& file) {
  changed_ns_ = std::max(changed_ns_, file.status.identity.changed_ns);
}

const Digest* CodeFiles::digest(const CodeFile& file, Language language) {
  // The process outlives the job. A new mode or access list changes a file's identity too.
  static Lru<DigestKey, Digest, BytesHash> known(max_digests);
  // Only the index of a jar is read.
  const uint64_t bytes = language == Language::Jar ? 0 : file.status.identity.size;
  if (!file || digests_ >= max_digests || bytes > max_digested_bytes - digested_bytes_)
    return nullptr;
  const DigestKey key{file.status.identity, rights_, static_cast<uint64_t>(language)};
  const Digest* digest = known.find(key);
  if (digest == nullptr) {
    auto made = try_parse<digest_file>(file, language);
    if (!made) return nullptr;
    digest = &known.insert(key, std::move(*made));
  }
  ++digests_;
  digested_bytes_ += bytes;
  use(file);
  return digest;
}

}  // namespace wick::application
