#include "sampler/file_store.hpp"

#include <bpf/bpf.h>

#include <algorithm>

#include "base/log.hpp"
#include "sampler/contents_id.hpp"

namespace wick::sampler {
namespace {

constexpr int max_open_attempts = 8;
// The kernel adds an entry to its map before the agent hears of it.
constexpr size_t max_entries = WICK_MAX_FILES - 256;

}  // namespace

void FileStore::announce(const wick_file_key& key, std::string path) {
  Entry& entry = use(key);
  if (!entry.file->fd) entry.file = std::make_shared<MappedFile>(MappedFile{std::move(path)});
}

Executable FileStore::executable(const wick_file_key& key, const wick_task_ids& user) {
  Entry& entry = use(key);
  open(entry, {user, "exe"});
  if (!entry.elf) return {entry.file->path};
  if (!entry.executable) {
    entry.executable = {entry.file->path, contents_id(*entry.elf), entry.builder->is_go(),
                        entry.id};
  }
  return *entry.executable;
}

std::shared_ptr<runtime::Image> FileStore::image(const wick_file_key& key, const FileUser& user) {
  Entry& entry = use(key);
  open(entry, user);
  return entry.image;
}

wick_code FileStore::code_at(const wick_file_key& key, uint64_t offset, const FileUser& user) {
  Entry& entry = use(key);
  open(entry, user);
  wick_code code{.frame = wick_file_frame(entry.id, offset), .in_runtime = entry.image != nullptr};
  // A file that was rewritten in place no longer describes the code that was sampled.
  if (entry.builder && tables_.find_rule(entry.id, offset) == nullptr &&
      identify(entry.file->fd.get()) == entry.file->identity) {
    const auto index = static_cast<uint32_t>(offset >> WICK_CHUNK_BITS);
    const auto added = add_tables(entry, index);
    if (!added && !std::exchange(warned_of_tables_, true)) {
      log::warning("some stacks will be incomplete: {}", added.error().message);
    }
  }
  if (const wick_rule* rule = tables_.find_rule(entry.id, offset)) code.rule = *rule;
  publish(entry);
  return code;
}

Result<> FileStore::add_tables(Entry& entry, uint32_t index) {
  constexpr uint64_t chunk_bytes = 1 << WICK_CHUNK_BITS;
  const runtime::FileRange own = entry.image ? entry.image->own_code() : runtime::FileRange{};
  const uint64_t first = (own.start + chunk_bytes - 1) / chunk_bytes;
  const uint64_t end = own.end / chunk_bytes;
  if (index < first || index >= end)
    return tables_.add({entry.id, index}, entry.builder->build(index));
  // All at once, which spares each of the others a late walk.
  const unwind::Chunk blank{.rules = {wick_rule{}}, .rows = {0}};
  for (uint64_t each = first; each < end; ++each) {
    if (tables_.find_rule(entry.id, each * chunk_bytes) != nullptr) continue;
    TRY(tables_.add({entry.id, static_cast<uint32_t>(each)}, blank));
  }
  return {};
}

std::shared_ptr<const MappedFile> FileStore::file(uint32_t id) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return nullptr;
  // One that could not be opened is left to expire, and so is tried again.
  if (found->second->file->fd) found->second->last_used = steady_now();
  return found->second->file;
}

void FileStore::forget_idle(SteadyTime oldest_kept) {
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
  entry.image = runtime::recognise(*entry.elf);
}

void FileStore::publish(Entry& entry) const {
  // Until then each sample comes back here, perhaps from a process that is still alive.
  const bool settled = entry.file->fd || entry.failed_opens >= max_open_attempts;
  if (entry.published || !settled) return;
  if (const auto common = entry.image ? entry.image->common_layout() : std::nullopt) {
    bpf_map_update_elem(maps_.file_runtimes, &entry.id, &*common, BPF_ANY);
  }
  const wick_file value{entry.id, entry.builder.has_value(), entry.image != nullptr};
  entry.published = bpf_map_update_elem(maps_.files, &entry.key, &value, BPF_ANY) == 0;
}

void FileStore::forget(const Entry& entry) {
  const wick_file_key key = entry.key;
  bpf_map_delete_elem(maps_.files, &key);
  if (entry.image) bpf_map_delete_elem(maps_.file_runtimes, &entry.id);
  tables_.remove_file(entry.id);
  by_id_.erase(entry.id);
  entries_.erase(key);
}

}  // namespace wick::sampler
