#include "symbolize/debug_files.hpp"

#include <fcntl.h>

#include <optional>

#include "base/files.hpp"
#include "debuginfo/links.hpp"

namespace wick::symbolize {
namespace {

struct Place {
  int root;
  std::string path;

  std::string directory() const { return path.substr(0, path.rfind('/') + 1); }
};

struct DebugFile {
  Fd fd;
  elf::ElfFile file;
};

std::optional<DebugFile> as_debug_file(Fd fd) {
  if (!fd) return std::nullopt;
  auto file = elf::ElfFile::open(fd.get());
  if (!file) return std::nullopt;
  return DebugFile{std::move(fd), std::move(*file)};
}

std::optional<DebugFile> open_place(const Place& place) {
  if (place.root < 0 || place.path.empty()) return std::nullopt;
  return as_debug_file(open_regular_in_root(place.root, place.path).value_or(Fd()));
}

std::string build_id_path(const std::string& id) {
  if (id.size() <= 2) return {};
  return fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
}

class DebugFileSearch {
 public:
  DebugFileSearch(int root, const LastResort& last_resort)
      : root_(root), last_resort_(last_resort) {}

  std::vector<Fd> take() { return std::move(found_); }

  void add_debug_file(const elf::ElfFile& binary, const Place& home) {
    const std::string id = binary.build_id();
    const auto link = debuginfo::debug_link(binary);
    const auto linked = [&](const std::string& directory) {
      return Place{root_, link ? directory + link->name : ""};
    };
    for (const Place& place :
         {Place{root_, build_id_path(id)}, linked(home.directory()),
          linked(home.directory() + ".debug/"), linked("/usr/lib/debug" + home.directory()),
          Place{host_.get(), build_id_path(id)}}) {
      auto candidate = open_place(place);
      // A link often names the binary itself, and means a file in one of the other directories.
      if (!candidate || identify(candidate->fd.get()).value_or(FileIdentity()) ==
                            identify(binary.fd()).value_or(FileIdentity())) {
        continue;
      }
      const std::string other = candidate->file.build_id();
      const bool by_id = !id.empty() && !other.empty();
      if (by_id ? id != other : !link || place.path == build_id_path(id)) continue;
      add_alt_file(candidate->file, place);
      found_.push_back(std::move(candidate->fd));
      if (by_id) return;
    }
    if (auto fetched = fetch(id)) {
      add_alt_file(fetched->file, {-1, ""});
      found_.push_back(std::move(fetched->fd));
    }
  }

  void add_alt_file(const elf::ElfFile& file, const Place& home) {
    const auto link = debuginfo::alt_link(file);
    if (!link) return;
    const std::string path =
        link->path.starts_with('/') ? link->path : home.directory() + link->path;
    const std::string by_id = build_id_path(link->build_id);
    for (const Place& place : {Place{home.root, path}, {root_, by_id}, {host_.get(), by_id}}) {
      auto candidate = open_place(place);
      if (candidate && candidate->file.build_id() == link->build_id) {
        return found_.push_back(std::move(candidate->fd));
      }
    }
    if (auto fetched = fetch(link->build_id)) found_.push_back(std::move(fetched->fd));
  }

 private:
  std::optional<DebugFile> fetch(const std::string& id) const {
    return last_resort_ && !id.empty() ? as_debug_file(last_resort_(id)) : std::nullopt;
  }

  int root_;
  const LastResort& last_resort_;
  Fd host_{open("/", O_PATH | O_CLOEXEC)};
  std::vector<Fd> found_;
};

}  // namespace

std::vector<Fd> open_debug_files(const elf::ElfFile& binary, const std::string& path, int root,
                                 const LastResort& last_resort) {
  DebugFileSearch search(root, last_resort);
  if (debuginfo::has_dwarf(binary)) {
    search.add_alt_file(binary, {root, path});
  } else {
    search.add_debug_file(binary, {root, path});
  }
  return search.take();
}

}  // namespace wick::symbolize
