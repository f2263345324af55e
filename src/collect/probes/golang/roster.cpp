#include "golang/roster.hpp"

namespace wick::golang {

bool Roster::is_new(const wick_process_key& process) const {
  const auto listed = listed_.find(process.pid);
  return is_unlisted_and_new(process) ||
         (listed != listed_.end() && listed->second.key == process && listed->second.was_new);
}

void Roster::update(std::span<const wick_process_key> processes, SteadyTime began) {
  std::unordered_map<uint32_t, Listed> listed;
  for (const wick_process_key& key : processes) listed[key.pid] = {key, is_unlisted_and_new(key)};
  listed_ = std::move(listed);
  last_census_ = began;
}

bool Roster::is_unlisted_and_new(const wick_process_key& process) const {
  const auto listed = listed_.find(process.pid);
  if (listed != listed_.end() && listed->second.key.start_ns == process.start_ns) {
    return listed->second.key.exec_count != process.exec_count;
  }
  return SteadyTime(Duration(process.start_ns)) >= last_census_;
}

}  // namespace wick::golang
