#include "application/source_tree.hpp"

#include <algorithm>

#include "application/names.hpp"
#include "elf/contents_id.hpp"

namespace wick::application {
namespace {

constexpr std::string_view never_own = "__pycache__ dist-packages node_modules site-packages venv";
// Code has such names too, but then it is imported.
constexpr std::string_view seldom_code =
    "__tests__ assets cache coverage data docs files locale locales log logs media public static "
    "staticfiles storage temp test tests tmp upload uploads";
// Where Composer, Bundler and Carton put libraries, and where frameworks write.
constexpr std::string_view never_scripts = "local var vendor";

// A store of data has many folders, or deep ones, and no code.
constexpr int most_barren_levels = 3;
constexpr size_t most_barren_folders = 128;
// All of such a file is in its elf::contents_id.
constexpr uint64_t small_file_bytes = 512 << 10;

std::string ends_id(sandbox::Files files) {
  return elf::contents_id(files[0], identify(files[0]).value_or(FileIdentity()).size);
}

}  // namespace

std::string_view SourceTree::endings() const {
  if (language_ == Language::Script) return "erb php pl pm psgi rake rb ru";
  return language_ == Language::Python ? "py so" : "cjs cts js jsx mjs mts node ts tsx";
}

std::string_view SourceTree::locks() const {
  if (language_ == Language::Script) return "Gemfile.lock composer.lock cpanfile.snapshot";
  return language_ == Language::Python ? "Pipfile.lock poetry.lock requirements.txt uv.lock"
                                       : "package-lock.json pnpm-lock.yaml yarn.lock";
}

void SourceTree::add_root(const CodeFile& folder) {
  for (CodeFile& file : files_.list(folder, endings())) {
    std::string name(file.name());
    offer({std::move(file), std::move(name)}, true);
  }
  for (const auto lock : split(locks(), ' ')) take(files_.find(folder, lock), std::string(lock));
}

void SourceTree::take(const CodeFile& file, std::string name) {
  if (file) taken_.push_back({file, std::move(name)});
}

void SourceTree::offer(Entry entry, bool is_in_root) {
  const std::string_view name = entry.file.name();
  if (entry.file.is_folder() && is_among(name, never_own)) return;
  if (is_in_root && language_ == Language::Script && is_among(name, never_scripts)) return;
  const bool is_doubtful = entry.file.is_folder() && is_among(name, seldom_code) &&
                           (name.starts_with("test") || language_ != Language::Python ||
                            !files_.find(entry.file, "__init__.py"));
  const uint32_t key = name_hash(name);
  if ((!is_in_root && !is_doubtful) || imported_.contains(key) ||
      (!is_doubtful && quoted_.contains(key))) {
    return taken_.push_back(std::move(entry));
  }
  if (!is_doubtful) if_quoted_.emplace(key, entry);
  if_imported_.emplace(key, std::move(entry));
}

void SourceTree::release(Offers& offers, const std::vector<uint32_t>& names,
                         std::set<uint32_t>& seen) {
  for (const uint32_t name : names) {
    if (!seen.insert(name).second) continue;
    while (auto offered = offers.extract(name)) taken_.push_back(std::move(offered.mapped()));
  }
}

void SourceTree::read_file(const Entry& entry) {
  const std::string_view name = entry.file.name();
  const bool is_source =
      !name.ends_with(".so") && !name.ends_with(".node") && !is_among(name, locks());
  const Digest* digest = files_.digest(entry.file, is_source ? language_ : Language::None);
  if (digest == nullptr) return;
  if (!first_) first_ = entry.file;
  sum_.add(entry.name, digest->hash);
  release(if_imported_, digest->imported, imported_);
  release(if_quoted_, digest->quoted, quoted_);
}

void SourceTree::read_folder(const Entry& entry) {
  if (!files_.is_first_visit(entry.file)) return;
  std::vector<CodeFile> inside = files_.list(entry.file, endings());
  const int barren = std::ranges::all_of(inside, &CodeFile::is_folder) ? entry.barren + 1 : 0;
  if (barren > most_barren_levels || (barren > 0 && inside.size() > most_barren_folders)) return;
  const bool has_bin = std::ranges::count(inside, "bin", &CodeFile::name) != 0;
  if (has_bin && files_.find(entry.file, "pyvenv.cfg")) return;
  for (CodeFile& file : inside) {
    std::string name = fmt::format("{}/{}", entry.name, file.name());
    offer({std::move(file), std::move(name), barren}, false);
  }
}

std::string SourceTree::version() {
  // Level by level, so that a limit cuts off only what is farthest from the entry.
  while (!taken_.empty()) {
    for (const Entry& entry : std::exchange(taken_, {})) {
      if (!read_.insert(entry.file.path).second) continue;
      entry.file.is_folder() ? read_folder(entry) : read_file(entry);
    }
  }
  return sum_.count() == 1 ? version_of_file(files_, first_) : sum_.text();
}

std::string version_of_file(CodeFiles& files, const CodeFile& file) {
  files.use(file);
  if (file.status.identity.size <= small_file_bytes) return files.parse<ends_id>(file);
  VersionSum sum;
  if (const Digest* digest = files.digest(file, Language::None)) sum.add("", digest->hash);
  return sum.text();
}

std::string head_of_file(int file) {
  std::string text(64 << 10, '\0');
  text.resize(read_at(file, 0, {reinterpret_cast<uint8_t*>(text.data()), text.size()}));
  return text;
}

}  // namespace wick::application
