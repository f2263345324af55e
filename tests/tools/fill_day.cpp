// Fills a history with a host's services, as an agent would have sampled them at 19 Hz:
//
//   fill_day STATE_DIR END_IN_UNIX_SECONDS WINDOWS CORES SERVICES FORMAT RECORDING...
//
// Each service replays one of the recordings, in an order of its own and taking no sample twice.
// When it has taken them all, or after six hours, it is deployed: its version changes, every line
// moves, and one function in twenty is renamed. The Nth service has 1/N of the first one's load.
// FORMAT is 2, or 1 for the same samples as the first release stored them. It prints the CPU
// seconds that storing them took.

#include <random>

#include "base/hash.hpp"
#include "format1_writer.hpp"
#include "formats/profile_file.hpp"
#include "history/compactor.hpp"
#include "profile/builder.hpp"
#include "profile/period.hpp"

namespace wick {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t rate = 19;
constexpr Duration interval = 15s;
constexpr int windows_between_deploys = 6h / interval;

class Service {
 public:
  Service(std::string name, const Profile& recording, double cores, uint32_t seed)
      : name_(std::move(name)),
        recording_(recording),
        random_(seed),
        samples_(cores * rate * (interval / 1s)),
        age_(static_cast<int>(random_() % windows_between_deploys)) {
    for (const Sample& sample : recording.samples) {
      order_.insert(order_.end(), sample.value / recording.value_type.period, &sample);
    }
    deploy();
  }

  Profile next_window(WallTime start) {
    const size_t count = samples_(random_);
    if (++age_ % windows_between_deploys == 0 || taken_ + count > order_.size()) deploy();
    const int64_t period = drifting_period_ns(rate);
    std::vector<FrameId> stack;
    for (const Sample* sample : std::span(order_).subspan(taken_, count)) {
      stack.clear();
      for (const FrameId frame : recording_.stack(*sample)) stack.push_back(frames_[frame]);
      const SampleTiming timing{static_cast<uint32_t>(random_() % (interval / 1ms)), 0, period};
      builder_.add(stack, period, {sample->context.status}, {&timing, 1});
    }
    taken_ += count;
    Profile profile = builder_.take_samples();
    profile.labels = {{"service_name", name_},
                      {"instance", "bench"},
                      {"systemd_unit", name_ + ".service"},
                      {"version", fmt::format("1.{}", version_)}};
    profile.value_type.period = period;
    profile.start = start;
    profile.duration = interval;
    return profile;
  }

 private:
  void deploy() {
    ++version_;
    taken_ = 0;
    std::ranges::shuffle(order_, random_);
    builder_ = {};
    frames_.clear();
    for (FrameId id = 0; id < recording_.frames.size(); ++id) {
      FrameText frame = recording_.text(id);
      const std::string renamed = fmt::format("v{}_{}", version_, frame.name);
      const bool is_function = frame.kind != FrameKind::Process && frame.kind != FrameKind::Marker;
      if (is_function && (hash_text(frame.name) + version_) % 20 == 0) frame.name = renamed;
      for (uint32_t* line : {&frame.line, &frame.start_line}) *line += *line != 0 ? version_ : 0;
      frames_.push_back(builder_.frame(frame));
    }
  }

  std::string name_;
  const Profile& recording_;
  std::mt19937_64 random_;
  std::poisson_distribution<size_t> samples_;
  int age_;
  std::vector<const Sample*> order_;
  size_t taken_ = 0;
  uint32_t version_ = 0;
  ProfileBuilder builder_;
  std::vector<FrameId> frames_;
};

double cpu_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

Result<> fill_day(const std::vector<std::string>& arguments) {
  const std::string& state_dir = arguments[0];
  const int windows = std::stoi(arguments[2]);
  const int count = std::stoi(arguments[4]);
  const bool is_format1 = arguments[5] == "1";
  std::vector<Profile> recordings;
  for (const std::string& path : std::span(arguments).subspan(6)) {
    recordings.push_back(TRY(formats::read_profile_file(path)));
  }
  double shares = 0;
  for (int rank = 1; rank <= count; ++rank) shares += 1.0 / rank;
  std::vector<Service> services;
  for (int rank = 1; rank <= count; ++rank) {
    services.emplace_back(fmt::format("service-{}", rank),
                          recordings[(rank - 1) % recordings.size()],
                          std::stod(arguments[3]) / rank / shares, rank);
  }

  const auto store = TRY(history::Store::open(state_dir, {}));
  double appending = 0;
  double merging = 0;
  for (int number = 0; number < windows; ++number) {
    Window window{WallTime(std::stoll(arguments[1]) * 1s) - (windows - number) * interval,
                  interval};
    for (Service& service : services) {
      Profile profile = service.next_window(window.start);
      if (!profile.samples.empty()) window.profiles.push_back(std::move(profile));
    }
    if (is_format1) {
      TRY(test::write_format1(state_dir, number + 1, window));
      continue;
    }
    const double before = cpu_seconds();
    TRY(store->append(window, false));
    const double appended = cpu_seconds();
    TRY(history::compact(*store));
    appending += appended - before;
    merging += cpu_seconds() - appended;
  }
  fmt::print("{{\"append\": {}, \"merge\": {}}}\n", appending, merging);
  return {};
}

}  // namespace
}  // namespace wick

int main(int count, char** arguments) {
  if (count < 8) return 2;
  const auto done = wick::fill_day({arguments + 1, arguments + count});
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
