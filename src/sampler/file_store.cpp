#include "sampler/file_store.hpp"

#include <bpf/bpf.h>

#include <algorithm>
#include <cstring>

#include "base/log.hpp"

namespace wick::sampler {
namespace {

constexpr Duration idle_lifetime = std::chrono::minutes(2);
constexpr int max_open_attempts = 8;
// The kernel adds an entry to its map before the agent hears of it.
constexpr size_t max_entries = WICK_MAX_FILES - 256;

std::string short_id(const elf::ElfFile& file) {
  constexpr size_t digits = 12;
  if (const std::string id = file.build_id(); !id.empty()) return id.substr(0, digits);
  // FNV-1a of both ends, which hold Go's build id, the symbols and the section table.
  const uint64_t end_bytes = std::min<uint64_t>(file.size(), 256 << 10);
  uint64_t hash = 0xcbf29ce484222325 ^ file.size();
  for (const uint64_t start : {uint64_t{0}, file.size() - end_bytes}) {
    const auto bytes = file.read(start, end_bytes, end_bytes);
    if (!bytes) return {};
    for (const uint8_t byte : *bytes) hash = (hash ^ byte) * 0x100000001b3;
  }
  return fmt::format("{:016x}", hash).substr(0, digits);
}

}  // namespace

bool FileStore::SameKey::operator()(const wick_file_key& a, const wick_file_key& b) const {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

void FileStore::announce(const wick_file_key& key, std::string path) {
  Entry& entry = use(key);
  if (!entry.file->fd) entry.file = std::make_shared<MappedFile>(MappedFile{std::move(path)});
}

Executable FileStore::executable(const wick_file_key& key, const wick_task_ids& user) {
  Entry& entry = use(key);
  open(entry, {user, "exe"});
  if (!entry.elf) return {entry.file->path};
  if (!entry.executable) {
    entry.executable = {entry.file->path, short_id(*entry.elf), entry.builder->is_go()};
  }
  return *entry.executable;
}

wick_code FileStore::code_at(const wick_file_key& key, uint64_t offset, const FileUser& user) {
  Entry& entry = use(key);
  open(entry, user);
  wick_code code{.frame = wick_file_frame(entry.id, offset)};
  // A file that was rewritten in place no longer describes the code that was sampled.
  if (entry.builder && tables_.find_rule(entry.id, offset) == nullptr &&
      identify(entry.file->fd.get()) == entry.file->identity) {
    const auto index = static_cast<uint32_t>(offset >> WICK_CHUNK_BITS);
    const auto added = tables_.add({entry.id, index}, entry.builder->build(index));
    if (!added && !std::exchange(warned_of_tables_, true)) {
      log::warning("some stacks will be incomplete: {}", added.error().message);
    }
  }
  if (const wick_rule* rule = tables_.find_rule(entry.id, offset)) code.rule = *rule;
  publish(entry);
  return code;
}

std::shared_ptr<const MappedFile> FileStore::file(uint32_t id) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return nullptr;
  // One that could not be opened is left to expire, and so is tried again.
  if (found->second->file->fd) found->second->last_used = steady_now();
  return found->second->file;
}

void FileStore::forget_idle() {
  const SteadyTime oldest_kept = steady_now() - idle_lifetime;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const Entry& candidate = (entry++)->second;
    if (candidate.last_used < oldest_kept) forget(candidate);
  }
  tables_.trim();
}

FileStore::Entry& FileStore::use(const wick_file_key& key) {
  if (!entries_.contains(key) && entries_.size() >= max_entries) {
    const auto last_used = [](const auto& entry) { return entry.second.last_used; };
    forget(std::ranges::min_element(entries_, {}, last_used)->second);
  }
  const auto [position, added] = entries_.try_emplace(key);
  Entry& entry = position->second;
  if (added) {
    entry.key = key;
    entry.file = std::make_shared<MappedFile>();
    do {
      entry.id = last_id_ = last_id_ % WICK_MAX_FILE_ID + 1;
    } while (!by_id_.emplace(entry.id, &entry).second);
  }
  if (entry.failed_opens < max_open_attempts) entry.last_used = steady_now();
  return entry;
}

void FileStore::open(Entry& entry, const FileUser& user) {
  if (entry.file->fd || entry.failed_opens >= max_open_attempts) return;
  auto opened = opener_.open(entry.key, entry.file->path, user);
  if (!opened) {
    log::debug("cannot read {}: {}", entry.file->path, opened.error().message);
    ++entry.failed_opens;
    return;
  }
  entry.file = std::make_shared<MappedFile>(std::move(*opened));
  auto elf = elf::ElfFile::open(entry.file->fd.get());
  if (!elf) {
    log::debug("{}: {}", entry.file->path, elf.error().message);
    return;
  }
  entry.builder.emplace(entry.elf.emplace(std::move(*elf)));
}

void FileStore::publish(Entry& entry) const {
  // Until then each sample comes back here, perhaps from a process that is still alive.
  const bool settled = entry.file->fd || entry.failed_opens >= max_open_attempts;
  if (entry.published || !settled) return;
  const wick_file value{entry.id, entry.builder ? 1U : 0U};
  entry.published = bpf_map_update_elem(files_map_, &entry.key, &value, BPF_ANY) == 0;
}

void FileStore::forget(const Entry& entry) {
  const wick_file_key key = entry.key;
  bpf_map_delete_elem(files_map_, &key);
  tables_.remove_file(entry.id);
  by_id_.erase(entry.id);
  entries_.erase(key);
}

}  // namespace wick::sampler
