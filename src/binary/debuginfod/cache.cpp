#include "debuginfod/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include "base/files.hpp"
#include "elf/elf_file.hpp"
#include "sandbox/reader.hpp"

namespace wick::debuginfod {
namespace {

// So that the limit bounds the number of files too.
constexpr uint64_t least_file_bytes = 4096;

std::string make_temporary_folder() {
  const char* parent = std::getenv("TMPDIR");
  std::string path = fmt::format("{}/wick-XXXXXX", parent != nullptr ? parent : "/var/tmp");
  return mkdtemp(path.data()) != nullptr ? path : "";
}

bool has_build_id(sandbox::Files files, const std::string& build_id) {
  const auto file = elf::ElfFile::open(files[0]);
  return file && file->build_id() == build_id;
}

Result<> check_download(int fd, const std::string& build_id,
                        std::shared_ptr<sandbox::Sandbox> sandbox) {
  sandbox::Reader reader(std::move(sandbox));
  if (!TRY(reader.run(sandbox::in_parser<has_build_id>({fd}, build_id)))) {
    return fail(ErrorKind::Rejected, "the reply is not an ELF file with that build id");
  }
  if (fdatasync(fd) != 0) return fail_errno("cannot write");
  // The page cache counts against Wick's memory, and little of the file will be read.
  posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
  return {};
}

void shrink_to(const std::string& folder, uint64_t bytes) {
  struct Entry {
    std::pair<time_t, long> used;
    uint64_t size;
    std::string path;
  };
  std::vector<Entry> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator each(folder, error), end; each != end;
       each.increment(error)) {
    struct stat file{};
    if (each->path().extension() != ".debug" || lstat(each->path().c_str(), &file) != 0) continue;
    entries.push_back({std::max(std::pair(file.st_atim.tv_sec, file.st_atim.tv_nsec),
                                std::pair(file.st_mtim.tv_sec, file.st_mtim.tv_nsec)),
                       std::max<uint64_t>(file.st_size, least_file_bytes), each->path()});
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t total = 0;
  for (const Entry& entry : entries) {
    total += entry.size;
    if (total > bytes) unlink(entry.path.c_str());
  }
}

}  // namespace

Cache::Cache(std::string folder, uint64_t max_bytes, std::shared_ptr<sandbox::Sandbox> sandbox)
    : folder_(std::move(folder)),
      max_bytes_(max_bytes),
      is_temporary_(folder_.empty()),
      sandbox_(std::move(sandbox)) {
  if (is_temporary_) folder_ = make_temporary_folder();
}

Cache::~Cache() {
  if (!is_temporary_ || folder_.empty()) return;
  shrink_to(folder_, 0);
  rmdir(folder_.c_str());
}

Fd Cache::open(const std::string& build_id) const {
  if (folder_.empty()) return {};
  Fd fd = open_regular(fmt::format("{}/{}.debug", folder_, build_id)).value_or(Fd());
  const std::array<timespec, 2> used_now = {{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  // Seldom, because it gives the file a new identity, under which it is indexed again.
  struct stat file{};
  if (fstat(fd.get(), &file) == 0 &&
      wall_now() - WallTime(Duration(nanoseconds_of(file.st_ctim))) > std::chrono::hours(1)) {
    futimens(fd.get(), used_now.data());
  }
  return fd;
}

Result<> Cache::add(const std::string& build_id, const Writer& write) const {
  if (folder_.empty()) return fail(ErrorKind::Failed, "cannot make a temporary directory");
  if (mkdir(folder_.c_str(), 0700) != 0 && errno != EEXIST)
    return fail_errno("cannot create {}", folder_);
  // Whoever owns the state directory must not steer where root writes and deletes.
  const Fd held = TRY(open_file(folder_, O_PATH | O_DIRECTORY | O_NOFOLLOW));
  const std::string folder = fmt::format("/proc/self/fd/{}", held.get());
  struct statvfs disk{};
  if (fstatvfs(held.get(), &disk) != 0) return fail_errno("cannot examine {}", folder_);
  // What a killed agent leaves of this ages out like any other file.
  std::string partial = folder + "/XXXXXX.debug";
  const Fd fd(mkostemps(partial.data(), 6, O_CLOEXEC));
  if (!fd) return fail_errno("cannot write in {}", folder_);
  auto done = write(fd.get(), std::min<uint64_t>(max_bytes_, disk.f_bavail * disk.f_frsize) / 2);
  if (done) done = check_download(fd.get(), build_id, sandbox_);
  if (done && rename(partial.c_str(), fmt::format("{}/{}.debug", folder, build_id).c_str()) != 0) {
    done = fail_errno("cannot write in {}", folder_);
  }
  if (done) {
    shrink_to(folder, max_bytes_);
  } else {
    unlink(partial.c_str());
  }
  return done;
}

}  // namespace wick::debuginfod
