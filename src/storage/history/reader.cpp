#include "history/reader.hpp"

#include <algorithm>

#include "history/folder.hpp"

namespace wick::history {
namespace {

constexpr size_t max_damage_messages = 10;

std::optional<Coverage> covered_by(const std::vector<WindowName>& names) {
  if (names.empty()) return std::nullopt;
  return Coverage{std::ranges::min(names, {}, &WindowName::start).start,
                  std::ranges::max(names, {}, &WindowName::end).end()};
}

bool overlaps(const WindowName& name, const Selection& selection) {
  // The second test is for a window of no length.
  return name.start < selection.to && (name.end() > selection.from || name.start == selection.from);
}

Result<> visit_window(std::string bytes, WallTime start, const Selection& selection,
                      const std::function<void(Profile)>& visit) {
  const WindowFile file = TRY(WindowFile::parse(std::move(bytes)));
  for (const Gap& gap : file.gaps()) {
    if (selection.on_gap) selection.on_gap(gap, start);
  }
  for (size_t i = 0; i < file.summaries().size(); ++i) {
    if (!selection.wanted || selection.wanted(file.summaries()[i])) visit(TRY(file.profile(i)));
  }
  return {};
}

}  // namespace

Result<ReadReport> read(const std::string& state_dir, const Selection& selection,
                        const std::function<void(Profile)>& visit, const Abandoned& is_abandoned) {
  const Folder folder = TRY(Folder::open(state_dir, "history"));
  const std::vector<WindowName> names = TRY(folder.list());
  ReadReport report{.coverage = covered_by(names)};
  const auto skip = [&report](std::string message) {
    if (++report.damaged <= max_damage_messages) report.damage.push_back(std::move(message));
  };
  for (const WindowName& name : names) {
    if (!overlaps(name, selection)) continue;
    if (is_abandoned && is_abandoned())
      return fail(ErrorKind::Unavailable, "the query was stopped");
    auto bytes = folder.read(name.text(), max_window_bytes);
    if (!bytes) {
      // The agent may have pruned it since the listing.
      if (bytes.error().kind != ErrorKind::Gone) skip(bytes.error().message);
    } else if (const auto visited = visit_window(std::move(*bytes), name.start, selection, visit)) {
      ++report.windows;
    } else {
      auto message = fmt::format("{}: {}", folder.path(name.text()), visited.error().message);
      if (visited.error().kind == ErrorKind::Rejected)
        return fail(ErrorKind::Invalid, "{}", message);
      skip(std::move(message));
    }
  }
  return report;
}

Result<std::optional<Coverage>> coverage(const std::string& state_dir) {
  const Folder folder = TRY(Folder::open(state_dir, "history"));
  return covered_by(TRY(folder.list()));
}

}  // namespace wick::history
