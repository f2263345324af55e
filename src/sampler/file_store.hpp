// Every file that the kernel has mentioned: its id, its descriptor and the builder of its tables.
// A file is opened when first needed and forgotten after two idle minutes, so that Wick does not
// keep a file system busy or a deleted binary on disk. At most WICK_MAX_FILES, the least recently
// used going first. The collector's thread.
#pragma once

#include <unordered_map>

#include "base/time.hpp"
#include "runtime/runtime.hpp"
#include "sampler/file_opener.hpp"
#include "sampler/keys.hpp"
#include "sampler/table_store.hpp"
#include "unwind/table_builder.hpp"

namespace wick::sampler {

// The kernel goes on using a file's id for a while without looking it up again.
inline constexpr Duration least_file_lifetime{2ULL << WICK_ANNOUNCE_PERIOD_BITS};

// What a process's main executable says about it.
struct Executable {
  std::string path;
  std::string version;  // a short id of its contents; empty if it could not be read
  bool is_go = false;
  uint32_t file_id = 0;  // if it could be read
};

class FileStore {
 public:
  FileStore(const Maps& maps, TableStore& tables) : maps_(maps), tables_(tables) {}

  void announce(const wick_file_key& key, std::string path);

  Executable executable(const wick_file_key& key, const wick_task_ids& user);

  // Null unless the file holds a language runtime.
  std::shared_ptr<runtime::Image> image(const wick_file_key& key, const FileUser& user);

  // The frame and rule at an offset. Its table is built and given to the kernel if need be.
  wick_code code_at(const wick_file_key& key, uint64_t offset, const FileUser& user);

  // Null for an id that has been forgotten.
  std::shared_ptr<const MappedFile> file(uint32_t id);

  void forget_idle(SteadyTime oldest_kept);

 private:
  struct Entry {
    wick_file_key key{};
    uint32_t id = 0;
    SteadyTime last_used;
    int failed_opens = 0;
    bool published = false;
    std::shared_ptr<const MappedFile> file;
    std::optional<elf::ElfFile> elf;
    std::optional<unwind::TableBuilder> builder;
    std::optional<Executable> executable;
    std::shared_ptr<runtime::Image> image;
  };

  Entry& use(const wick_file_key& key);
  void open(Entry& entry, const FileUser& user);
  [[nodiscard]] Result<> add_tables(Entry& entry, uint32_t index);
  void publish(Entry& entry) const;
  void forget(const Entry& entry);

  Maps maps_;
  TableStore& tables_;
  FileOpener opener_;
  std::unordered_map<wick_file_key, Entry, BytesHash> entries_;
  std::unordered_map<uint32_t, Entry*> by_id_;
  uint32_t last_id_ = 0;
  bool warned_of_tables_ = false;
};

}  // namespace wick::sampler
