#include "sampler/runtime_finder.hpp"

namespace wick::sampler {

std::optional<RuntimeFinder::Search> RuntimeFinder::begin(const wick_task_ids& ids) {
  for (const uint32_t task : {ids.tid, ids.pid}) {
    const auto executable = describe_file({{ids.pid, task}, "exe"}, "");
    const auto mappings = process::read_code_and_executable(task);
    if (!mappings || mappings->empty()) continue;
    return Search{task, executable.value_or(wick_file_key{}), {mappings->begin(), mappings->end()}};
  }
  return std::nullopt;
}

Eventual<std::optional<RuntimeFinder::Found>> RuntimeFinder::resume(Search& search,
                                                                    const wick_task_ids& ids) {
  auto& [task, executable, unread, has_skipped] = search;
  for (; !unread.empty(); unread.pop_front()) {
    const process::CodeMapping& mapping = unread.front();
    if (!mapping.path.starts_with('/')) continue;
    const std::string& link = mapping.link;
    auto file = describe_file({{ids.pid, task}, link}, mapping.path);
    // That thread may have ended during the search.
    if (!file && task != ids.pid) file = describe_file({{ids.pid, ids.pid}, link}, mapping.path);
    if (!file) continue;
    files_.announce(*file, mapping.path);
    const auto [image, readiness] = files_.image(*file, {{ids.pid, task, ids.parent_pid}, link});
    if (readiness == Readiness::Waiting) return {std::nullopt, readiness};
    has_skipped = has_skipped || readiness == Readiness::Missing;
    if (!image) continue;

    Found found{image, {ids.pid, mapping.start - mapping.file_offset}};
    auto memory = runtime::Memory::open(task, &reader_);
    if (!memory) memory = runtime::Memory::open(task = ids.pid, &reader_);
    if (memory) found.process.memory = std::move(*memory);
    found.program = applications_.find(
        {image->label(), ids.pid, task, executable.size, executable.modified_ns});
    if (executable.size != 0 && !found.program.name.empty()) {
      launchers_.insert({executable.size, executable.modified_ns}, image);
    }
    return {std::move(found)};
  }
  return {std::nullopt, has_skipped ? Readiness::Missing : Readiness::Ready};
}

std::shared_ptr<runtime::Image> RuntimeFinder::image_of(const wick_task_ids& ids,
                                                        const wick_file_key& executable) {
  if (auto image = files_.image(executable, {ids, "exe"}).value) return image;
  const auto* launched = launchers_.find({executable.size, executable.modified_ns});
  return launched != nullptr ? launched->lock() : nullptr;
}

}  // namespace wick::sampler
