#include "sampler/file_store.hpp"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "application/names.hpp"
#include "application/native.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "process/family.hpp"
#include "process/mappings.hpp"

namespace wick::sampler {
namespace {

constexpr int max_open_attempts = 8;
// The first may have been somebody's signal.
constexpr int max_crashes = 2;
// The kernel adds an entry to its map before the agent hears of it.
constexpr size_t max_entries = WICK_MAX_FILES - 256;
constexpr size_t max_pending_jobs = 4096;
constexpr Duration rest_after_failure = std::chrono::milliseconds(100);

// No chunk has these indexes.
constexpr uint32_t search_number = UINT32_MAX;
constexpr uint32_t inspection_number = UINT32_MAX - 1;

unwind::Chunk blank_chunk() {
  return {.rules = {wick_rule{}}, .rows = {0}};
}

// Its contents no longer describe the code that was sampled. A new ctime alone proves nothing.
bool was_rewritten(const MappedFile& file) {
  const auto now = sandbox::cached_status(file.fd.get());
  return !now || !now->identity.has_size_and_time_of(file.identity);
}

// For a file not yet inspected, whose ctime may have moved since it was sampled. That was no
// rewrite if its process still runs it, and most likely none if it has been unlinked.
bool is_as_sampled(const MappedFile& file, const wick_file_key& key, uint32_t holder) {
  const auto now = sandbox::cached_status(file.fd.get());
  return now && (now->identity.changed_ns == file.identity.changed_ns ||
                 static_cast<uint64_t>(now->identity.changed_ns) == key.changed_ns ||
                 now->links == 0 || !process::has_ended(holder));
}

// Some file systems keep times in whole seconds, and FAT in two.
bool ctime_may_repeat(const wick_file_key& key) {
  constexpr int64_t second_ns = 1'000'000'000;
  const auto age = static_cast<int64_t>(
      static_cast<uint64_t>(wall_now().time_since_epoch().count()) - key.changed_ns);
  return key.changed_ns % second_ns == 0 && age > -2 * second_ns && age < 2 * second_ns;
}

}  // namespace

void FileStore::announce(const wick_file_key& key, std::string path) {
  Entry& entry = use(key);
  const MappedFile& known = *entry.file;
  if (known.fd) return;
  entry.file = std::make_shared<MappedFile>(
      MappedFile{.path = std::move(path), .identity = known.identity, .born_ns = known.born_ns});
}

Eventual<Executable> FileStore::executable(const wick_file_key& key, const wick_task_ids& user) {
  Entry& entry = use(key);
  const Readiness readiness = prepare(entry, {user, "exe"}, true);
  return {entry.contents.executable.value_or(Executable{entry.file->path}), readiness};
}

Eventual<std::shared_ptr<runtime::Image>> FileStore::image(const wick_file_key& key,
                                                           const FileUser& user) {
  Entry& entry = use(key);
  const Readiness readiness = prepare(entry, user, false);
  return {entry.contents.image, readiness};
}

Eventual<runtime::context::Published> FileStore::published(const wick_file_key& key,
                                                           const FileUser& user) {
  Entry& entry = use(key);
  const Readiness readiness = prepare(entry, user, false);
  return {entry.contents.published, readiness};
}

bool FileStore::has_publisher(std::span<const uint64_t> frames) const {
  return !publishers_.empty() && std::ranges::any_of(frames, [this](uint64_t frame) {
    return frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_FILE &&
           publishers_.contains(frame >> WICK_FRAME_OFFSET_BITS);
  });
}

Eventual<wick_code> FileStore::code_at(const wick_file_key& key, uint64_t offset,
                                       const FileUser& user) {
  Entry& entry = use(key);
  Readiness readiness = prepare(entry, user, false);
  if (readiness == Readiness::Ready && entry.contents.is_elf && entry.file->fd &&
      tables_.find_rule(entry.id, offset) == nullptr && !was_rewritten(*entry.file)) {
    readiness = add_tables(entry, static_cast<uint32_t>(offset >> WICK_CHUNK_BITS));
  }
  wick_code code{.frame = wick_file_frame(entry.id, offset),
                 .in_runtime = entry.contents.image != nullptr};
  if (const wick_rule* rule = tables_.find_rule(entry.id, offset)) code.rule = *rule;
  publish(entry);
  return {code, readiness};
}

std::shared_ptr<const MappedFile> FileStore::file(uint32_t id, uint32_t pid) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return nullptr;
  Entry& entry = *found->second;
  // One that could not be opened is left to expire, and so is tried again.
  if (entry.failed_opens < max_open_attempts) entry.last_used = steady_now();
  if (pid != entry.holder && pid != entry.last_asked && entry.contents.is_inspected &&
      entry.key.is_vdso == 0 && (entry.holder == 0 || process::has_ended(entry.holder))) {
    replace_handle(entry, entry.last_asked = pid);
  }
  return entry.file;
}

void FileStore::replace_handle(Entry& entry, uint32_t pid) {
  const auto mappings = process::read_code_mappings(pid);
  if (!mappings) return;
  for (const process::CodeMapping& mapping : *mappings) {
    // Processes with other roots see it in other folders.
    if (base_name(mapping.path) != base_name(entry.file->path)) continue;
    const FileUser user{{pid, pid}, mapping.link};
    auto file = opener_.through_process(entry.key, mapping.path, user);
    if (!file || file->identity.inode != entry.file->identity.inode ||
        file->born_ns != entry.file->born_ns) {
      continue;
    }
    adopt(entry, std::move(*file), pid);
    return publish(entry);
  }
}

FileStore::Lease FileStore::lease(uint32_t id) {
  const auto found = by_id_.find(id);
  if (found == by_id_.end()) return nullptr;
  Lease held = found->second->lease.lock();
  if (!held) found->second->lease = held = std::make_shared<char>();
  return held;
}

bool FileStore::withdraw_orphans() {
  std::unordered_map<uint32_t, bool> has_ended;
  bool found = false;
  for (auto& [key, entry] : entries_) {
    if (entry.holder == 0) continue;
    const auto [verdict, is_new] = has_ended.try_emplace(entry.holder);
    if (is_new) verdict->second = process::has_ended(entry.holder);
    if (!verdict->second) continue;
    withdraw(entry);
    found = entry.is_orphan = true;
  }
  return found;
}

void FileStore::close_orphans() {
  for (auto& [key, entry] : entries_) {
    if (!std::exchange(entry.is_orphan, false)) continue;
    entry.holder = 0;
    const MappedFile& old = *entry.file;
    entry.file = std::make_shared<MappedFile>(
        MappedFile{.path = old.path, .identity = old.identity, .born_ns = old.born_ns});
  }
}

void FileStore::forget_idle(SteadyTime oldest_kept) {
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    Entry& candidate = (entry++)->second;
    if (candidate.last_used < oldest_kept && candidate.lease.expired()) forget(candidate);
  }
  tables_.trim();
}

FileStore::Entry& FileStore::use(const wick_file_key& key) {
  if (!entries_.contains(key) && entries_.size() >= max_entries) {
    const auto worth = [](const auto& entry) {
      return std::pair(!entry.second.lease.expired(), entry.second.last_used);
    };
    forget(std::ranges::min_element(entries_, {}, worth)->second);
  }
  const auto [position, added] = entries_.try_emplace(key);
  Entry& entry = position->second;
  if (added) {
    entry.key = key;
    entry.file = std::make_shared<MappedFile>();
    give_id(entry);
  }
  if (entry.failed_opens < max_open_attempts) entry.last_used = steady_now();
  return entry;
}

void FileStore::give_id(Entry& entry) {
  do {
    entry.id = last_id_ = last_id_ % WICK_MAX_FILE_ID + 1;
  } while (!by_id_.emplace(entry.id, &entry).second);
}

void FileStore::take_handle(Entry& entry, const FileUser& user) {
  if ((entry.file->fd && !entry.is_orphan) || entry.failed_opens >= max_open_attempts) return;
  auto file = opener_.through_process(entry.key, entry.file->path, user);
  if (file) adopt(entry, std::move(*file), entry.key.is_vdso != 0 ? 0 : user.ids.pid);
}

void FileStore::adopt(Entry& entry, MappedFile file, uint32_t holder) {
  // While it had no handle, another file may have been given its inode, size and time.
  if (entry.contents.is_inspected && file.born_ns != entry.file->born_ns) {
    forget_contents(entry);
    give_id(entry);
  }
  if (entry.contents.is_inspected) {
    entry.failed_opens = 0;
    file.identity.changed_ns = entry.file->identity.changed_ns;
    file.contents_id = entry.contents.id;
  } else {
    file.path = first_path(entry.key, std::move(file.path));
  }
  entry.file = std::make_shared<MappedFile>(std::move(file));
  entry.holder = holder;
  entry.is_orphan = false;
}

// A running program that is moved aside, as by a deploy, keeps its name.
std::string FileStore::first_path(const wick_file_key& key, std::string path) const {
  for (const auto& [other_key, other] : entries_) {
    if (other_key != key && equal_but_for_ctime(key, other_key) && other.file->fd)
      return other.file->path;
  }
  return path;
}

Readiness FileStore::prepare(Entry& entry, const FileUser& user, bool as_program) {
  take_handle(entry, user);
  if (entry.failed_opens >= max_open_attempts) return Readiness::Ready;
  if (!entry.file->fd) return search(entry, user.ids);
  const Contents& known = entry.contents;
  const bool is_current =
      known.provisional_for.empty() ||
      (std::ranges::count(known.provisional_for, user.ids.pid) != 0 && ctime_may_repeat(entry.key));
  const bool is_known =
      known.is_inspected && is_current && (!as_program || !known.is_elf || known.executable);
  if (is_known || known.crashes >= max_crashes) return Readiness::Ready;
  return inspect(entry, user.ids.pid, as_program);
}

template <typename Make, typename Done>
Readiness FileStore::ask(Entry& entry, uint32_t number, Make make, Done done) {
  const Ticket ticket{entry.id, number};
  if (!pending_.contains(ticket)) {
    if (steady_now() < entry.retry_at) return entry.meanwhile;
    if (pending_.size() >= max_pending_jobs) return Readiness::Missing;
    pending_.insert(ticket);
    const uint64_t device = entry.file->fd
                                ? entry.file->identity.device
                                : makedev(entry.key.device >> 20, entry.key.device & 0xfffff);
    const auto on_reply = [this, ticket, done, file = entry.file](auto value,
                                                                  std::vector<Fd> handles) {
      pending_.erase(ticket);
      const auto found = by_id_.find(ticket.first);
      if (found == by_id_.end()) return;
      // A file that is being rewritten is seen to be so at the next attempt.
      if (file->fd && value && was_rewritten(*file))
        value = fail(ErrorKind::Gone, "it has changed");
      const Result<> outcome = std::move(value).and_then(
          [&](const auto& reply) { return done(*found->second, reply, std::move(handles)); });
      if (!outcome) note_failure(*found->second, outcome.error());
    };
    jobs_.submit(make(), device, on_reply);
  }
  awaited_ = ticket;
  return Readiness::Waiting;
}

void FileStore::note_failure(Entry& entry, const Error& error) {
  log::debug("cannot read {}: {}", entry.file->path, error.message);
  if (error.kind == ErrorKind::Invalid) {
    ++entry.contents.crashes;
    return;
  }
  const bool may_pass =
      error.kind == ErrorKind::Unavailable || (entry.file->fd && entry.contents.is_inspected);
  entry.failed_opens += may_pass ? 0 : 1;
  entry.meanwhile = may_pass ? Readiness::Missing : Readiness::Ready;
  entry.retry_at = steady_now() + rest_after_failure;
}

Readiness FileStore::search(Entry& entry, const wick_task_ids& user) {
  const auto roots = std::make_shared<decltype(PathSearch::roots)>();
  const auto make = [&] {
    PathSearch search = opener_.by_path(entry.key, entry.file->path, user);
    *roots = std::move(search.roots);
    return std::move(search.job);
  };
  return ask(entry, search_number, make,
             [this, roots, pid = user.pid](Entry& same, uint32_t root,
                                           std::vector<Fd> handles) -> Result<> {
               if (same.file->fd) return {};
               handles.resize(1);
               MappedFile file = TRY(if_described(std::move(handles.front()), same.key));
               file.path = same.file->path;
               file.root = roots->at(root);
               adopt(same, std::move(file), pid);
               return {};
             });
}

Readiness FileStore::inspect(Entry& entry, uint32_t pid, bool as_program) {
  const auto make = [&] { return inspection_job(entry.file->fd.get(), entry.id, as_program); };
  return ask(entry, inspection_number, make,
             [this, as_program, provisional_for = ctime_may_repeat(entry.key) ? pid : 0](
                 Entry& same, const Inspection& found, const std::vector<Fd>&) {
               return accept(same, found, as_program, provisional_for);
             });
}

Result<> FileStore::accept(Entry& entry, const Inspection& found, bool as_program,
                           uint32_t provisional_for) {
  if (!is_sound(found)) return fail(ErrorKind::Invalid, "its parser is confused");
  Contents& known = entry.contents;
  if (known.is_inspected && found.version != known.id) {
    if (known.provisional_for.empty()) return fail(ErrorKind::Gone, "it has changed");
    forget_contents(entry);
    give_id(entry);
    return {};
  }
  if (!known.is_inspected) {
    const MappedFile& old = *entry.file;
    MappedFile file{old.path, {}, old.identity, old.born_ns, old.root, found.version};
    if (old.fd && !is_as_sampled(old, entry.key, entry.holder)) {
      // Or the new contents would name the old samples.
      entry.file = std::make_shared<MappedFile>(std::move(file));
      return fail(ErrorKind::Gone, "it has changed");
    }
    // No ctime equals this, so whoever reads the file checks its contents.
    if (provisional_for != 0) file.identity.changed_ns = 0;
    file.fd.reset(fcntl(old.fd.get(), F_DUPFD_CLOEXEC, 0));
    if (file.fd) entry.file = std::make_shared<MappedFile>(std::move(file));
    if (found.runtime) known.image = runtime::make_image(*found.runtime);
  }
  known.is_inspected = true;
  known.is_elf = found.is_elf;
  known.id = found.version;
  if (found.published.kind != known.published.kind &&
      known.published.kind == runtime::context::Published::None) {
    known.published = found.published;
    entry.published = false;
    if (found.published.is_in_library()) publishers_.insert(entry.id);
  }
  if (provisional_for != 0) {
    known.provisional_for.push_back(provisional_for);
  } else {
    known.provisional_for.clear();
  }
  if (as_program && found.is_elf) {
    const std::string& path = entry.file->path;
    // An interpreter's version is its application's, and the system's programs are updated whole.
    const bool is_own =
        !found.runtime && !application::is_launcher(path) && !application::is_in_system(path);
    known.executable = {path,
                        found.version,
                        found.is_go,
                        entry.id,
                        application::own_code_value({found.go_module}),
                        is_own ? found.libraries : application::OwnLibraries::None,
                        found.go_revision.substr(0, 255),
                        found.published};
  }
  entry.failed_opens = 0;
  return {};
}

Readiness FileStore::add_tables(Entry& entry, uint32_t index) {
  constexpr uint64_t chunk_bytes = 1 << WICK_CHUNK_BITS;
  const auto& image = entry.contents.image;
  const runtime::FileRange own = image ? image->own_code() : runtime::FileRange{};
  const uint64_t first = (own.start + chunk_bytes - 1) / chunk_bytes;
  const uint64_t end = own.end / chunk_bytes;
  if (index >= first && index < end) {
    // All at once, which spares each of the others a late walk.
    for (uint64_t each = first; each < end; ++each) {
      if (tables_.find_rule(entry.id, each * chunk_bytes) != nullptr) continue;
      if (!store(entry, static_cast<uint32_t>(each), blank_chunk())) break;
    }
    return Readiness::Ready;
  }
  if (entry.contents.crashes >= max_crashes) {
    return store(entry, index, blank_chunk()) ? Readiness::Ready : Readiness::Missing;
  }
  const auto make = [&] { return chunk_job(*entry.file, entry.id, index); };
  return ask(entry, index, make,
             [this, index](Entry& same, const std::optional<unwind::Chunk>& chunk,
                           const std::vector<Fd>&) -> Result<> {
               if (!chunk) return fail(ErrorKind::Gone, "it has changed");
               if (!is_sound(*chunk)) return fail(ErrorKind::Invalid, "its table is malformed");
               return store(same, index, *chunk);
             });
}

Result<> FileStore::store(const Entry& entry, uint32_t index, const unwind::Chunk& chunk) {
  const auto added = tables_.add({entry.id, index}, chunk);
  if (added) return {};
  if (!std::exchange(warned_of_tables_, true)) {
    log::warning("some stacks will be incomplete: {}", added.error().message);
  }
  return fail(ErrorKind::Unavailable, "{}", added.error().message);
}

void FileStore::publish(Entry& entry) const {
  const Contents& known = entry.contents;
  const bool is_read =
      (known.is_inspected && known.provisional_for.empty()) || known.crashes >= max_crashes;
  // Until then each sample comes back here, perhaps from a process that is still alive.
  const bool settled = (entry.file->fd && is_read) || entry.failed_opens >= max_open_attempts;
  if (entry.published || entry.is_orphan || !settled) return;
  if (const auto common = known.image ? known.image->common_layout() : std::nullopt) {
    bpf_map_update_elem(maps_.file_runtimes, &entry.id, &*common, BPF_ANY);
  }
  const wick_file value{entry.id, known.is_elf, known.image != nullptr,
                        known.published.kind != runtime::context::Published::None};
  entry.published = bpf_map_update_elem(maps_.files, &entry.key, &value, BPF_ANY) == 0;
}

void FileStore::withdraw(Entry& entry) const {
  bpf_map_delete_elem(maps_.files, &entry.key);
  entry.published = false;
}

void FileStore::forget_contents(Entry& entry) {
  withdraw(entry);
  if (entry.contents.image) bpf_map_delete_elem(maps_.file_runtimes, &entry.id);
  tables_.remove_file(entry.id);
  by_id_.erase(entry.id);
  publishers_.erase(entry.id);
  entry.contents = {};
}

void FileStore::forget(Entry& entry) {
  forget_contents(entry);
  entries_.erase(wick_file_key(entry.key));
}

}  // namespace wick::sampler
