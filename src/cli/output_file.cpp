#include "cli/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <random>

#include "base/files.hpp"

namespace wick::cli {
namespace {

struct Destination {
  std::filesystem::path path;  // past any symbolic link, so that the link stays
  std::optional<struct stat> existing;

  // A pipe or a device is written to, never replaced.
  bool is_stream() const { return existing && !S_ISREG(existing->st_mode); }
};

Result<Destination> locate(const std::string& path) {
  // The kernel follows the links, so its rules for those in shared directories apply.
  const auto found = open_file(path, O_PATH);
  if (!found && found.error().system_code == ENOENT) return Destination{path};
  if (!found) return system_failure(found.error().system_code, "cannot write " + path);
  struct stat status{};
  if (fstat(found->get(), &status) != 0 || access(path.c_str(), W_OK) != 0) {
    return fail_errno("cannot write {}", path);
  }
  if (S_ISDIR(status.st_mode)) return system_failure(EISDIR, "cannot write " + path);
  if (!S_ISREG(status.st_mode)) return Destination{path, status};
  std::error_code failure;
  auto real = std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", found->get()), failure);
  if (failure) real = path;
  return Destination{std::move(real), status};
}

// A new file beside the destination, removed unless it takes the destination's place.
class Draft {
 public:
  explicit Draft(const Destination& destination)
      : destination_(destination),
        path_(destination.path.parent_path() /
              fmt::format(".wick-{:08x}", std::random_device()())) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (fd_) unlink(path_.c_str());
  }

  Result<> create() {
    const auto& existing = destination_.existing;
    fd_ = TRY(open_file(path_, O_WRONLY | O_CREAT | O_EXCL, existing ? 0600 : 0666));
    if (!existing) return {};
    // Only root may give a file away, and some file systems have no owners or modes.
    std::ignore = fchown(fd_.get(), existing->st_uid, existing->st_gid);
    fchmod(fd_.get(), existing->st_mode & 0777);
    return {};
  }

  Result<> commit(std::string_view bytes) {
    TRY(write_all(fd_.get(), bytes));
    if (fsync(fd_.get()) != 0 || rename(path_.c_str(), destination_.path.c_str()) != 0) {
      return fail_errno("cannot write");
    }
    fd_.reset();
    return {};
  }

 private:
  const Destination& destination_;
  std::string path_;
  Fd fd_;
};

// With no bytes, goes as far as it can without changing anything.
Result<> save(const std::string& path, std::optional<std::string_view> bytes) {
  const Destination destination = TRY(locate(path));
  if (destination.is_stream()) {
    if (!bytes) return {};
    const Fd stream = TRY(open_file(path, O_WRONLY | O_NOCTTY));
    return write_all(stream.get(), *bytes);
  }
  Draft draft(destination);
  TRY(draft.create());
  return bytes ? draft.commit(*bytes) : Result<>();
}

Failure cannot_save(ErrorKind kind, const std::string& path, const Error& cause) {
  return fail(kind, "cannot write {}: {}", path,
              std::generic_category().message(cause.system_code));
}

}  // namespace

Result<OutputFile> OutputFile::prepare(const std::string& path) {
  const FileFormat* format = format_of(path);
  if (format == nullptr) {
    return fail(ErrorKind::Invalid, "cannot tell the format of \"{}\": its name must end in {}",
                path, endings);
  }
  const auto writable = save(path, std::nullopt);
  if (!writable) return cannot_save(ErrorKind::Invalid, path, writable.error());
  return OutputFile(path, *format);
}

Result<OutputFile> OutputFile::prepare_for_diff(const std::string& path) {
  const FileFormat* format = format_of(path);
  if (format != nullptr && format->encode_diff != nullptr) return prepare(path);
  return fail(ErrorKind::Invalid, "cannot write a comparison to \"{}\": its name must end in {}",
              path, diff_endings);
}

Result<> OutputFile::write(const Export& content) const {
  return store(format_->encode(content));
}

Result<> OutputFile::write(const query::Diff& diff, const query::Diff* all_frames) const {
  return store(format_->encode_diff(diff, all_frames));
}

Result<> OutputFile::store(std::string_view bytes) const {
  const auto saved = save(path_, bytes);
  if (!saved) return cannot_save(ErrorKind::Failed, path_, saved.error());
  return {};
}

}  // namespace wick::cli
