#include "history/merge.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/files.hpp"
#include "history/file_writer.hpp"
#include "history/part_merger.hpp"

namespace wick::history {
namespace {

constexpr int block_zstd_level = 3;

struct SeriesOrder {
  bool operator()(const Series& a, const Series& b) const {
    const auto key = [](const Series& each) {
      return std::tie(each.labels, each.value_type.type, each.value_type.unit,
                      each.value_type.period, each.value_type.counts_goroutines);
    };
    return key(a) < key(b);
  }
};

// The position of each of `theirs` in `ours`, where those that are new are added.
template <typename T, typename Order>
std::vector<uint32_t> intern_all(const std::vector<T>& theirs, std::vector<T>& ours,
                                 std::map<T, uint32_t, Order>& known) {
  std::vector<uint32_t> positions;
  for (const T& each : theirs) {
    const auto [found, is_new] = known.try_emplace(each, ours.size());
    if (is_new) ours.push_back(each);
    positions.push_back(found->second);
  }
  return positions;
}

class BlockMerger {
 public:
  BlockMerger(FileWriter& writer, const Abandoned& is_abandoned, std::optional<FileName>& culprit)
      : writer_(writer), is_abandoned_(is_abandoned), culprit_(culprit) {}

  Result<> add(const Folder& folder, const FileName& name) {
    HistoryFile& file = files_.emplace_back(TRY(blame(name, open_history_file(folder, name))));
    Index theirs = file.take_windows();
    Index& index = writer_.index();
    const auto series = intern_all(theirs.series, index.series, known_series_);
    for (size_t at = 0; at < series.size(); ++at)
      index.series[series[at]].sample_keys.merge(theirs.series[at].sample_keys);
    const auto gaps = intern_all(theirs.gaps, index.gaps, known_gaps_);
    for (WindowEntry& each : theirs.windows) {
      WindowEntry& window = index.windows.emplace_back(std::move(each));
      for (uint32_t& gap : window.gaps) gap = gaps[gap];
      for (ProfileEntry& entry : window.profiles) {
        entry.series = series[entry.series];
        SourceParts& parts = services_[std::string(index.series[entry.series].service())];
        parts[{files_.size() - 1, entry.part}].push_back({profiles_++, &entry});
      }
    }
    return {};
  }

  Result<> write_parts() {
    for (const auto& [service, parts] : services_) {
      PartMerger merger;
      for (const auto& [source, members] : parts) {
        if (is_abandoned_ && is_abandoned_()) return fail(ErrorKind::Unavailable, "stopped");
        const HistoryFile& file = files_[source.first];
        const Part part = TRY(blame(file.name(), file.part(source.second, Samples::Read)));
        if (!merger.has_room_for(part)) TRY(write(std::exchange(merger, {})));
        merger.add(part, members);
      }
      TRY(write(std::move(merger)));
    }
    return {};
  }

 private:
  // By a file's position and the number of a part in it.
  using SourceParts = std::map<std::pair<size_t, uint32_t>, std::vector<PartMerger::Member>>;

  template <typename T>
  Result<T> blame(const FileName& name, Result<T> read) {
    const ErrorKind kind = read ? ErrorKind::Failed : read.error().kind;
    if (kind == ErrorKind::Invalid || kind == ErrorKind::Rejected || kind == ErrorKind::Gone) {
      culprit_ = name;
    }
    return read;
  }

  Result<> write(PartMerger merger) {
    const auto [names, part] = std::move(merger).finish(writer_.index().parts.size());
    TRY(writer_.add_part(names, part));
    return {};
  }

  FileWriter& writer_;
  const Abandoned& is_abandoned_;
  std::optional<FileName>& culprit_;
  std::vector<HistoryFile> files_;
  std::map<Series, uint32_t, SeriesOrder> known_series_;
  std::map<Gap, uint32_t> known_gaps_;
  std::map<std::string, SourceParts> services_;
  uint32_t profiles_ = 0;
};

}  // namespace

Result<FileName> merge_files(const Folder& folder, std::span<const FileName> sources,
                             const Abandoned& is_abandoned, std::optional<FileName>& culprit) {
  FileName block = sources.front();
  for (const FileName& source : sources.subspan(1)) block = block.joined_with(source);

  const auto fill = [&](int fd) -> Result<> {
    const auto output = [fd](std::string_view bytes) { return write_all(fd, bytes); };
    TRY(output(std::string(sizeof(FileHeader), '\0')));
    FileWriter writer(output, block_zstd_level);
    BlockMerger merger(writer, is_abandoned, culprit);
    for (const FileName& source : sources) TRY(merger.add(folder, source));
    TRY(merger.write_parts());
    const std::string header = TRY(writer.finish());
    if (lseek(fd, 0, SEEK_SET) != 0) return fail_errno("cannot write a block");
    return output(header);
  };
  TRY(folder.write(block.text(), Folder::block_draft, fill));
  return block;
}

}  // namespace wick::history
