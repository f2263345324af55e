#include "history/history_file.hpp"

#include <fcntl.h>

#include <bit>

#include "base/byte_reader.hpp"
#include "base/files.hpp"
#include "history/format1.hpp"
#include "history/part_codec.hpp"

namespace wick::history {

static_assert(std::endian::native == std::endian::little);

Result<HistoryFile> HistoryFile::open(const FileName& name, Fd fd) {
  HistoryFile file;
  file.name_ = name;
  file.size_ = TRY(identify(fd.get())).size;
  file.fd_ = std::move(fd);
  TRY(file.read_index());
  return file;
}

Result<HistoryFile> HistoryFile::parse(const FileName& name, std::string bytes) {
  HistoryFile file;
  file.name_ = name;
  file.size_ = bytes.size();
  file.bytes_ = std::move(bytes);
  TRY(file.read_index());
  return file;
}

Result<> HistoryFile::read_index() {
  const std::string first_bytes = TRY(read(0, sizeof(FileHeader)));
  const auto header = ByteReader(first_bytes).read<FileHeader>();
  version_ = header.version;
  if (header.magic != FileHeader().magic || version_ == 0) return damaged("not a history file");
  if (version_ > format_version) {
    return fail(ErrorKind::Rejected,
                "written by a newer Wick in format {}, and this one reads up to {}: upgrade Wick",
                version_, format_version);
  }
  if (size_ > max_file_bytes) return damaged("it is too large");
  if (header.index_size > size_ - sizeof header) return damaged("the index is cut short");

  if (version_ == 1) {
    constexpr size_t unchecked = offsetof(FileHeader, index_size);
    const std::string checked =
        TRY(read_checked({unchecked, static_cast<uint32_t>(size_ - unchecked), header.checksum}));
    const auto section = std::string_view(checked).substr(sizeof(uint32_t), header.index_size);
    index_ = TRY(decode_format1_index(section, sizeof header + header.index_size, size_));
    index_.windows.front().start = name_.start;
    index_.windows.front().duration = name_.duration;
  } else {
    const Section section{size_ - header.index_size, header.index_size, header.checksum};
    index_ = TRY(decode_index(TRY(read_checked(section)), sizeof header, section.offset));
  }
  if (index_.windows.size() != name_.windows) return damaged("its name does not match its windows");
  return {};
}

Result<std::string> HistoryFile::read(uint64_t offset, uint64_t size) const {
  if (offset + size > size_) return damaged("it is cut short");
  if (!fd_) return bytes_.substr(offset, size);
  std::string bytes(size, '\0');
  if (read_at(fd_.get(), offset, {reinterpret_cast<uint8_t*>(bytes.data()), size}) != size) {
    return damaged("it cannot be read to its end");
  }
  return bytes;
}

Result<std::string> HistoryFile::read_checked(const Section& section) const {
  std::string bytes = TRY(read(section.offset, section.size));
  if (checksum(bytes) != section.checksum) return damaged("wrong checksum");
  return bytes;
}

Result<Part> HistoryFile::part(uint32_t number, Samples samples) const {
  const PartEntry& entry = index_.parts[number];
  if (version_ == 1) return decode_format1_part(TRY(read(entry.stacks.offset, entry.stacks.size)));
  Part part = TRY(decode_stacks(TRY(read_checked(entry.stacks))));
  if (samples == Samples::Read) {
    TRY(decode_samples(TRY(read_checked(entry.samples)), entry.profiles, part));
  }
  return part;
}

Result<HistoryFile> open_history_file(const Folder& folder, const FileName& name) {
  return HistoryFile::open(name, TRY(folder.file(name.text(), O_RDONLY)));
}

StoredWindow::StoredWindow(std::shared_ptr<const HistoryFile> file, uint64_t sequence)
    : file_(std::move(file)),
      window_(&file_->index().windows.at(sequence - file_->name().sequence)) {}

std::vector<Profile> StoredWindow::headings() const {
  std::vector<Profile> profiles;
  profiles.reserve(window_->profiles.size());
  for (const ProfileEntry& entry : window_->profiles) {
    profiles.push_back(file_->index().heading(entry));
  }
  return profiles;
}

Result<Profile> StoredWindow::profile(size_t position) const {
  const ProfileEntry& entry = window_->profiles[position];
  auto profile = file_->part(entry.part, Samples::Read).and_then([&](const Part& part) {
    return extract(file_->index(), entry, part);
  });
  if (!profile) return with_context(profile.error(), file_->name().text());
  return profile;
}

}  // namespace wick::history
