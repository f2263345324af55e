#include "symbolize/debug_files.hpp"

#include <elf.h>
#include <fcntl.h>

#include <climits>

#include "base/text.hpp"

namespace wick {

template <>
inline constexpr auto sandbox::fields<debuginfo::DebugLink> =
    std::tuple(&debuginfo::DebugLink::name, &debuginfo::DebugLink::crc);
template <>
inline constexpr auto sandbox::fields<debuginfo::AltLink> =
    std::tuple(&debuginfo::AltLink::path, &debuginfo::AltLink::build_id);
template <>
inline constexpr auto sandbox::fields<symbolize::Headers> = std::tuple(
    &symbolize::Headers::build_id, &symbolize::Headers::debug_link, &symbolize::Headers::alt_link,
    &symbolize::Headers::has_dwarf, &symbolize::Headers::loads);

}  // namespace wick

namespace wick::symbolize {
namespace {

constexpr size_t max_build_id_digits = 128;
constexpr size_t max_loads = 32;

struct RootedPath {
  int root;
  std::string path;

  std::string directory() const { return path.substr(0, path.rfind('/') + 1); }
};

struct DebugFile {
  Fd handle;
  Headers headers;
};

// A parser says where to look, and must not get any file that it cares to name.
Result<bool> starts_as_elf(sandbox::Opener& opener) {
  const Fd file = TRY(opener.open(opener.handle(0)));
  std::array<uint8_t, SELFMAG> magic{};
  return read_at(file.get(), 0, magic) == SELFMAG && std::memcmp(&magic, ELFMAG, SELFMAG) == 0;
}

std::optional<Headers> read_headers(sandbox::Files files) {
  const auto file = elf::ElfFile::open(files[0]);
  if (!file) return std::nullopt;
  Headers headers{file->build_id(), debuginfo::debug_link(*file), debuginfo::alt_link(*file),
                  debuginfo::has_dwarf(*file)};
  for (const elf::Segment& segment : file->segments()) {
    if (segment.type == PT_LOAD && headers.loads.size() < max_loads)
      headers.loads.push_back(segment);
  }
  return headers;
}

bool is_build_id(const std::string& id) {
  return id.size() <= max_build_id_digits &&
         id.find_first_not_of("0123456789abcdef") == std::string::npos;
}

bool is_sound(const Headers& headers) {
  const auto& [id, link, alt, has_dwarf, loads] = headers;
  return is_build_id(id) && loads.size() <= max_loads &&
         (!link || (link->name.size() < PATH_MAX && link->name.find('/') == std::string::npos)) &&
         (!alt || (alt->path.size() < PATH_MAX && is_build_id(alt->build_id)));
}

FileIdentity identity_of(int handle) {
  return sandbox::cached_status(handle).value_or(sandbox::CachedStatus()).identity;
}

std::string build_id_path(const std::string& id) {
  if (id.size() <= 2) return {};
  return fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
}

}  // namespace

class DebugFiles::Search {
 public:
  Search(DebugFiles& files, Folders folders, const LastResort& last_resort)
      : files_(files),
        root_(folders.root),
        debug_folder_(folders.debug),
        last_resort_(last_resort) {}

  std::vector<Fd> take() { return std::move(found_); }

  void add_debug_file(int binary, const Headers& headers, const RootedPath& home) {
    const std::string& id = headers.build_id;
    const auto& link = headers.debug_link;
    const auto linked = [&](const std::string& directory) {
      return RootedPath{root_, link ? directory + link->name : ""};
    };
    for (const RootedPath& place :
         {RootedPath{root_, build_id_path(id)}, linked(home.directory()),
          linked(home.directory() + ".debug/"), linked("/usr/lib/debug" + home.directory()),
          RootedPath{host_.get(), build_id_path(id)}}) {
      auto candidate = open_place(place);
      // A link often names the binary itself, and means a file in one of the other directories.
      if (!candidate || identity_of(candidate->handle.get()) == identity_of(binary)) continue;
      const std::string& other = candidate->headers.build_id;
      const bool by_id = !id.empty() && !other.empty();
      if (by_id ? id != other : !link || place.path == build_id_path(id)) continue;
      add_alt_file(candidate->headers, place);
      found_.push_back(std::move(candidate->handle));
      if (by_id) return;
    }
    if (auto fetched = fetch(id)) {
      add_alt_file(fetched->headers, {-1, ""});
      found_.push_back(std::move(fetched->handle));
    }
  }

  void add_alt_file(const Headers& headers, const RootedPath& home) {
    const auto& link = headers.alt_link;
    if (!link) return;
    const std::string path =
        link->path.starts_with('/') ? link->path : home.directory() + link->path;
    const std::string by_id = build_id_path(link->build_id);
    for (const RootedPath& place :
         {RootedPath{home.root, path}, {root_, by_id}, {host_.get(), by_id}}) {
      auto candidate = open_place(place);
      if (candidate && candidate->headers.build_id == link->build_id) {
        return found_.push_back(std::move(candidate->handle));
      }
    }
    if (auto fetched = fetch(link->build_id)) found_.push_back(std::move(fetched->handle));
  }

 private:
  std::optional<DebugFile> as_debug_file(Fd handle) const {
    auto headers = files_.headers_of(handle.get());
    if (!headers) return std::nullopt;
    return DebugFile{std::move(handle), std::move(*headers)};
  }

  std::optional<DebugFile> open_place(const RootedPath& place) const {
    if (place.root < 0 || place.path.empty()) return std::nullopt;
    constexpr std::string_view folder = "/usr/lib/debug/";
    auto found = files_.reader_.locate(place.root, place.path);
    if (!found && place.root == root_ && debug_folder_ >= 0 && place.path.starts_with(folder))
      found = files_.reader_.locate(debug_folder_, place.path.substr(folder.size() - 1));
    return as_debug_file(std::move(found).value_or(Fd()));
  }

  std::optional<DebugFile> fetch(const std::string& id) const {
    return last_resort_ && !id.empty() ? as_debug_file(last_resort_(id)) : std::nullopt;
  }

  DebugFiles& files_;
  int root_;
  int debug_folder_;
  const LastResort& last_resort_;
  Fd host_{open("/", O_PATH | O_CLOEXEC)};
  std::vector<Fd> found_;
};

std::optional<Headers> DebugFiles::headers_of(int handle) {
  if (handle < 0) return std::nullopt;
  const auto status = sandbox::cached_status(handle);
  if (!status) return std::nullopt;
  const Known* known = known_.find(status->identity);
  if (known != nullptr && known->born_ns == status->born_ns) return known->headers;
  auto headers =
      reader_.run(sandbox::in_opener<starts_as_elf>({handle})).and_then([&](bool is_elf) {
        return is_elf ? reader_.run(sandbox::in_parser<read_headers>({handle}))
                      : std::optional<Headers>();
      });
  if (!headers && headers.error().kind != ErrorKind::Invalid) return std::nullopt;
  Known found{status->born_ns};
  if (headers && *headers && is_sound(**headers)) found.headers = std::move(*headers);
  return known_.insert(status->identity, std::move(found)).headers;
}

std::vector<Fd> DebugFiles::find(int binary, const std::string& path, Folders folders,
                                 const LastResort& last_resort) {
  const auto headers = headers_of(binary);
  if (!headers) return {};
  const int root = folders.root;
  Search search(*this, folders, last_resort);
  if (headers->has_dwarf) {
    search.add_alt_file(*headers, {root, path});
  } else {
    search.add_debug_file(binary, *headers, {root, path});
  }
  return search.take();
}

Fd DebugFiles::find_split(const std::string& path, int root, const std::string& unit_path) {
  const std::string beside = RootedPath{root, path}.directory().append(base_name(unit_path));
  for (const std::string& place : {path + ".dwp", unit_path, beside}) {
    Fd handle = root < 0 ? Fd() : reader_.locate(root, place).value_or(Fd());
    if (headers_of(handle.get())) return handle;
  }
  return {};
}

}  // namespace wick::symbolize
