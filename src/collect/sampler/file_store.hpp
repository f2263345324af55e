// Every file that the kernel has mentioned: its id, its handle and its tables. Helpers read the
// files, and nothing here waits for them: what is not known yet is asked for, and the caller comes
// back. A handle keeps a mount busy, so it goes with the process that it came from. The rest stays
// for two idle minutes. At most WICK_MAX_FILES, the least recently used going first.
// The collector's thread.
#pragma once

#include <set>
#include <unordered_map>

#include "sampler/file_jobs.hpp"
#include "sampler/file_opener.hpp"
#include "sampler/keys.hpp"
#include "sampler/table_store.hpp"
#include "sandbox/queue.hpp"

namespace wick::sampler {

// The kernel goes on using a file's id for a while without looking it up again.
inline constexpr Duration least_file_lifetime{2ULL << WICK_ANNOUNCE_PERIOD_BITS};

// What a process's main executable says about it.
struct Executable {
  std::string path;
  std::string version;  // a short id of its contents; empty if it could not be read
  bool is_go = false;
  uint32_t file_id = 0;  // if it could be read
  std::string go_module;
  application::OwnLibraries libraries{};
  std::string go_revision;
  runtime::context::Published published;
};

enum class Readiness : uint8_t {
  Ready,    // the value is all that the file will tell
  Waiting,  // a helper is at work on it
  Missing,  // it cannot be had for now, and is not worth waiting for
};

template <typename Value>
struct Eventual {
  Value value;
  Readiness readiness = Readiness::Ready;
};

// A job under way: a file's id, and a chunk's index or one of the store's own numbers.
using Ticket = std::pair<uint32_t, uint32_t>;

class FileStore {
 public:
  FileStore(const Maps& maps, TableStore& tables, sandbox::Queue& jobs)
      : maps_(maps), tables_(tables), jobs_(jobs) {}

  void announce(const wick_file_key& key, std::string path);

  // Takes a handle while the process is there to give one, and reads nothing.
  void hold(const wick_file_key& key, const FileUser& user) { take_handle(use(key), user); }

  Eventual<Executable> executable(const wick_file_key& key, const wick_task_ids& user);

  // Null unless the file holds a language runtime.
  Eventual<std::shared_ptr<runtime::Image>> image(const wick_file_key& key, const FileUser& user);

  Eventual<runtime::context::Published> published(const wick_file_key& key, const FileUser& user);
  // Whether one of the frames is in a library that publishes its threads' context.
  bool has_publisher(std::span<const uint64_t> frames) const;

  // The frame and rule at an offset. Its table is given to the kernel once it has been built.
  Eventual<wick_code> code_at(const wick_file_key& key, uint64_t offset, const FileUser& user);

  // What the last answer that was Waiting waits for.
  Ticket awaited() const { return awaited_; }
  bool is_pending(Ticket ticket) const { return pending_.contains(ticket); }

  // For a frame of process `pid`, which gives a new handle if the last one's process has ended.
  // Null for an id that has been forgotten.
  std::shared_ptr<const MappedFile> file(uint32_t id, uint32_t pid);

  // Whether an interpreter or VM has been recognised in the file.
  bool holds_runtime(uint32_t id) const {
    const auto found = by_id_.find(id);
    return found != by_id_.end() && found->second->contents.image != nullptr;
  }

  // While it is held, the id does not expire. It keeps no handle open.
  using Lease = std::shared_ptr<const void>;
  Lease lease(uint32_t id);

  // Takes from the kernel the files whose handles came from processes that have ended, so that
  // whoever runs them next gives a new one. Returns whether there are any.
  bool withdraw_orphans();
  // Closes those that nobody has run since. Call it once every earlier sample has been counted.
  void close_orphans();

  void forget_idle(SteadyTime oldest_kept);

 private:
  // What was read from the file, and holds for as long as that is the same file.
  struct Contents {
    bool is_inspected = false;
    bool is_elf = false;
    int crashes = 0;  // of parsers
    std::string id;   // its elf::contents_id
    // Not empty while a rewrite could leave its ctime as it is. It is then inspected again for each
    // process not listed here, and is kept from the kernel.
    std::vector<uint32_t> provisional_for;
    std::optional<Executable> executable;
    std::shared_ptr<runtime::Image> image;
    runtime::context::Published published;
  };

  struct Entry {
    wick_file_key key{};
    uint32_t id = 0;
    SteadyTime last_used;
    std::shared_ptr<const MappedFile> file;
    uint32_t holder = 0;      // the process that gave the handle; 0 if that pins no mount
    uint32_t last_asked = 0;  // the process that file() last tried for one
    std::weak_ptr<const void> lease;
    bool is_orphan = false;
    bool published = false;
    int failed_opens = 0;
    SteadyTime retry_at;  // after a failure. Until then the answer is `meanwhile`.
    Readiness meanwhile = Readiness::Ready;
    Contents contents;
  };

  Entry& use(const wick_file_key& key);
  void give_id(Entry& entry);
  void take_handle(Entry& entry, const FileUser& user);
  void replace_handle(Entry& entry, uint32_t pid);
  void adopt(Entry& entry, MappedFile file, uint32_t holder);
  Readiness prepare(Entry& entry, const FileUser& user, bool as_program);
  Readiness search(Entry& entry, const wick_task_ids& user);
  Readiness inspect(Entry& entry, uint32_t pid, bool as_program);
  // `provisional_for` is 0 unless the inspection holds only for that process.
  [[nodiscard]] Result<> accept(Entry& entry, const Inspection& found, bool as_program,
                                uint32_t provisional_for);
  std::string first_path(const wick_file_key& key, std::string path) const;
  Readiness add_tables(Entry& entry, uint32_t index);
  [[nodiscard]] Result<> store(const Entry& entry, uint32_t index, const unwind::Chunk& chunk);
  // Submits the job that `make` gives, unless it is under way or has just failed. `done` gets the
  // entry, if that still exists, and the job's value and handles.
  template <typename Make, typename Done>
  Readiness ask(Entry& entry, uint32_t number, Make make, Done done);
  static void note_failure(Entry& entry, const Error& error);
  void publish(Entry& entry) const;
  void withdraw(Entry& entry) const;
  void forget_contents(Entry& entry);
  void forget(Entry& entry);

  Maps maps_;
  TableStore& tables_;
  sandbox::Queue& jobs_;
  FileOpener opener_;
  std::unordered_map<wick_file_key, Entry, BytesHash> entries_;
  std::unordered_map<uint32_t, Entry*> by_id_;
  std::set<uint32_t> publishers_;
  std::set<Ticket> pending_;
  Ticket awaited_;
  uint32_t last_id_ = 0;
  bool warned_of_tables_ = false;
};

}  // namespace wick::sampler
