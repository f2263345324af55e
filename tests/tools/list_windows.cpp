// Prints the start and end of each window of history in nanoseconds, in the order of writing:
//   list_windows STATE_DIR

#include "history/history_file.hpp"

namespace wick::history {
namespace {

Result<std::string> list_windows(const Folder& folder) {
  std::string lines;
  const auto add = [&lines](WallTime start, Duration duration) {
    const int64_t start_ns = start.time_since_epoch().count();
    lines += fmt::format("{} {}\n", start_ns, start_ns + duration.count());
  };
  for (const FileName& name : without_merged(TRY(folder.list_while_written()))) {
    if (!name.is_block()) {
      add(name.start, name.duration);
      continue;
    }
    const HistoryFile block = TRY(open_history_file(folder, name));
    for (const WindowEntry& window : block.index().windows) add(window.start, window.duration);
  }
  return lines;
}

}  // namespace
}  // namespace wick::history

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const auto folder = wick::history::Folder::open(arguments[1], "history");
  if (!folder) return 0;
  // The agent may merge a block again meanwhile.
  for (int tries = 0; tries < 3; ++tries) {
    if (const auto lines = wick::history::list_windows(*folder)) {
      fmt::print("{}", *lines);
      return 0;
    }
  }
  return 1;
}
