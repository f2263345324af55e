#include "sampler/turn.hpp"

#include <algorithm>
#include <unordered_set>

namespace wick::sampler {

void Turn::list_processes(std::function<void(const Result<Listed>&)> done) {
  const auto found = std::make_shared<Listed>();
  const auto visit = [found, seen = std::make_shared<std::unordered_set<uint32_t>>()](
                         const wick_thread_record& thread, const wick_thread_start* /*start*/) {
    if (seen->insert(thread.process.pid).second) found->push_back(thread);
  };
  take_census({}, visit, [found, done = std::move(done)](const Result<>& taken) {
    done(taken.map([&found] { return std::move(*found); }));
  });
}

std::optional<Turn::Step> Turn::next() {
  std::move(added_.rbegin(), added_.rend(), std::back_inserter(waiting_));
  added_.clear();
  if (waiting_.empty()) return std::nullopt;
  Step step = std::move(waiting_.back());
  waiting_.pop_back();
  return step;
}

}  // namespace wick::sampler
