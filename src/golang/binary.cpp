#include "golang/binary.hpp"

namespace wick::golang {

const Result<Layout>& Binary::layout() {
  if (!layout_) layout_ = open();
  return *layout_;
}

Result<Layout> Binary::open() {
  file_ = TRY(elf::ElfFile::open(held_.file->fd.get()));
  table_ = elf::GoTable::open(*file_);
  if (!table_) return fail(ErrorKind::Invalid, "its executable has no table of Go functions");
  return find_layout(*file_, *table_);
}

void Binary::spell(const Stack& stack, runtime::NamePool& names, std::vector<uint64_t>& words) {
  words.clear();
  if (!stack.mark.empty()) words.push_back(names.intern(stack.mark));
  for (const elf::Address address : stack.frames) {
    const auto offset = address != 0 ? file_->offset_of(address) : std::nullopt;
    words.push_back(offset ? wick_file_frame(held_.id, static_cast<uint64_t>(*offset))
                           : wick_frame(WICK_FRAME_ANONYMOUS, 0));
  }
  if (stack.creator == 0) return;
  const elf::GoFrame& creator = creator_frame(stack.creator);
  if (!creator.name.empty())
    words.push_back(names.intern(creator.name, creator.file, creator.line));
}

const elf::GoFrame& Binary::creator_frame(elf::Address address) {
  if (const elf::GoFrame* known = creators_.find(address)) return *known;
  std::vector<elf::GoFrame> frames = table_->frames_at(address);
  if (frames.empty()) return creators_.insert(address, {});
  frames.front().name = fmt::format("[created by {}]", frames.front().name);
  return creators_.insert(address, std::move(frames.front()));
}

}  // namespace wick::golang
