#include "discovery/bolt.hpp"

#include <algorithm>
#include <queue>

#include "base/byte_reader.hpp"
#include "base/files.hpp"

namespace wick::discovery {
namespace {

// These layouts are those of version 2 of the format, the only one since 2014.
struct PageHeader {
  uint64_t number;
  uint16_t kind;
  uint16_t count;
  uint32_t more_pages;
};

struct MetaPage {
  PageHeader header;
  uint32_t magic, version, page_bytes, flags;
  uint64_t root, sequence, free_list, pages, commit;
};

// A key, and in a leaf its value, lie `offset` bytes after the start of the slot.
struct BranchSlot {
  uint32_t offset, key_bytes;
  uint64_t child;
};
struct LeafSlot {
  uint32_t flags, offset, key_bytes, value_bytes;
};

// A small bucket has no root, and its one page follows this.
struct BucketValue {
  uint64_t root, sequence;
};

constexpr uint32_t bolt_magic = 0xed0cdaed;
constexpr uint16_t branch_page = 1;
constexpr uint16_t leaf_page = 2;
constexpr size_t max_keys = 16384;

struct Entry {
  std::string_view key;
  std::string_view value;
  uint64_t child = 0;  // in a branch
};

std::string bytes_at(int fd, uint64_t offset, size_t size) {
  std::string bytes(size, '\0');
  bytes.resize(read_at(fd, offset, {reinterpret_cast<uint8_t*>(bytes.data()), size}));
  return bytes;
}

std::vector<Entry> entries_of(std::string_view page) {
  const auto part = [page](size_t start, size_t size) {
    return page.substr(std::min(start, page.size()), size);
  };
  ByteReader reader(page);
  const auto header = reader.read<PageHeader>();
  std::vector<Entry> entries;
  while (entries.size() < header.count && reader.ok()) {
    const size_t at = reader.position();
    if (header.kind == branch_page) {
      const auto slot = reader.read<BranchSlot>();
      entries.push_back({part(at + slot.offset, slot.key_bytes), {}, slot.child});
    } else if (header.kind == leaf_page) {
      const auto slot = reader.read<LeafSlot>();
      entries.push_back({part(at + slot.offset, slot.key_bytes),
                         part(at + slot.offset + slot.key_bytes, slot.value_bytes)});
    } else {
      break;
    }
  }
  return entries;
}

}  // namespace

BoltFile::BoltFile(int fd) : fd_(fd), opened_(last_commit()) {}

// Commits are written to the first two pages in turn.
BoltFile::Commit BoltFile::last_commit() const {
  const auto at = [this](uint64_t offset) {
    const auto meta = ByteReader(bytes_at(fd_, offset, sizeof(MetaPage))).read<MetaPage>();
    const bool is_known = meta.magic == bolt_magic && meta.version == 2 && meta.page_bytes >= 1024;
    return is_known ? Commit{meta.commit, meta.root, meta.page_bytes} : Commit();
  };
  const Commit first = at(0);
  const Commit second = at(first.page_bytes);
  return second.id > first.id ? second : first;
}

std::string BoltFile::page(uint64_t number) {
  const uint64_t offset = number * opened_.page_bytes;
  const auto header = ByteReader(bytes_at(fd_, offset, sizeof(PageHeader))).read<PageHeader>();
  const uint64_t size = (header.more_pages + uint64_t{1}) * opened_.page_bytes;
  if (header.number != number || size > bytes_left_) return {};
  bytes_left_ -= size;
  return bytes_at(fd_, offset, size);
}

std::string BoltFile::Bucket::value(std::string_view key) const {
  for (std::string page = top_;;) {
    const std::vector<Entry> entries = entries_of(page);
    const auto after = std::ranges::find_if(entries, [key](auto& each) { return each.key > key; });
    if (after == entries.begin()) return {};
    const Entry& entry = after[-1];
    if (entry.child == 0) return std::string(entry.key == key ? entry.value : "");
    page = file_->page(entry.child);
  }
}

BoltFile::Bucket BoltFile::Bucket::below(std::string_view key) const {
  const std::string found = value(key);
  const uint64_t root = ByteReader(found).read<BucketValue>().root;
  if (root != 0) return {*file_, file_->page(root)};
  return {*file_, found.substr(std::min(found.size(), sizeof(BucketValue)))};
}

std::vector<std::string> BoltFile::Bucket::keys() const {
  constexpr size_t longest_key = 1024;
  std::vector<std::string> found;
  std::queue<uint64_t> children;
  const auto add = [&](std::string_view page) {
    for (const Entry& entry : entries_of(page)) {
      if (found.size() + children.size() >= max_keys) return;
      if (entry.child != 0) children.push(entry.child);
      if (entry.child == 0 && entry.key.size() <= longest_key) found.emplace_back(entry.key);
    }
  };
  add(top_);
  for (; !children.empty(); children.pop()) add(file_->page(children.front()));
  return found;
}

}  // namespace wick::discovery
