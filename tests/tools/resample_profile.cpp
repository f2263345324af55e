// Spreads a recording over many windows, as an agent would have sampled the same work.
//
//   resample_profile RECORDING SUM WINDOWS SAMPLES_EACH
//
// Writes each window to standard output as a 4-byte length and a pprof with no time, and all of
// them together to the file SUM.

#include <fcntl.h>

#include <random>

#include "base/files.hpp"
#include "formats/pprof.hpp"
#include "formats/profile_file.hpp"
#include "profile/builder.hpp"

namespace wick {
namespace {

constexpr int64_t period = 1'000'000'000 / 19;

std::string encode(const Profile& recording, std::span<const Sample> samples) {
  ProfileBuilder builder;
  builder.add(recording, samples);
  Profile profile = std::move(builder).finish();
  profile.value_type.period = period;
  return formats::write_pprof(profile);
}

Result<> resample(const std::string& path, const std::string& sum_path, int windows, int each) {
  const Profile recording = TRY(formats::read_profile_file(path));
  std::vector<Sample> sum = recording.samples;
  std::vector<double> weights;
  weights.reserve(sum.size());
  for (Sample& sample : sum) weights.push_back(static_cast<double>(std::exchange(sample.value, 0)));
  std::discrete_distribution<size_t> choose(weights.begin(), weights.end());
  std::mt19937_64 random(windows);
  std::vector<Sample> drawn(each);
  for (int window = 0; window < windows; ++window) {
    for (Sample& sample : drawn) {
      Sample& chosen = sum[choose(random)];
      chosen.value += period;
      sample = {chosen.first, chosen.depth, period};
    }
    const std::string bytes = encode(recording, drawn);
    const auto size = static_cast<uint32_t>(bytes.size());
    TRY(write_all(STDOUT_FILENO, std::string(reinterpret_cast<const char*>(&size), 4) + bytes));
  }
  std::erase_if(sum, [](const Sample& sample) { return sample.value == 0; });
  const Fd file = TRY(open_file(sum_path, O_WRONLY | O_CREAT | O_TRUNC, 0644));
  return write_all(file.get(), encode(recording, sum));
}

}  // namespace
}  // namespace wick

int main(int count, char** arguments) {
  if (count != 5) return 2;
  const auto done =
      wick::resample(arguments[1], arguments[2], std::stoi(arguments[3]), std::stoi(arguments[4]));
  if (!done) fmt::print(stderr, "{}\n", done.error().message);
  return done ? 0 : 1;
}
