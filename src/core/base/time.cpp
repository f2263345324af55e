#include "base/time.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ctime>

#include "base/text.hpp"

namespace wick {
namespace {

using namespace std::chrono_literals;

struct TimeUnit {
  std::string_view suffix;
  Duration length;
};

constexpr std::array<TimeUnit, 7> time_units = {
    {{"w", 168h}, {"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}, {"us", 1us}}};

}  // namespace

Duration thread_cpu_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + Duration(now.tv_nsec);
}

Result<Duration> parse_duration(std::string_view text) {
  const auto invalid = [text] {
    return fail(ErrorKind::Invalid, "\"{}\" is not a duration such as 30s, 15m, 1h30m or 7d", text);
  };
  std::string_view rest = trim(text);
  if (rest == "0") return Duration::zero();
  if (rest.empty()) return invalid();
  constexpr Duration longest = 100 * 365 * 24h;
  long double total = 0;
  while (!rest.empty()) {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789."));
    rest.remove_prefix(digits.size());
    const std::string_view suffix = rest.substr(0, rest.find_first_of("0123456789."));
    rest.remove_prefix(suffix.size());
    double count = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), count);
    const auto* unit = std::ranges::find(time_units, suffix, &TimeUnit::suffix);
    if (parsed.ec != std::errc() || parsed.ptr != digits.end() || unit == time_units.end()) {
      return invalid();
    }
    total += static_cast<long double>(count) * unit->length.count();
  }
  if (total > longest.count()) {
    return fail(ErrorKind::Invalid, "\"{}\" is longer than 100 years", text);
  }
  return Duration(std::llround(total));
}

std::string format_duration(Duration duration) {
  if (duration < 1ms) return "0s";
  std::string text;
  for (const TimeUnit& unit : time_units) {
    if (unit.length > 1h || unit.length < 1ms || duration < unit.length) continue;
    text += fmt::format("{}{}", duration / unit.length, unit.suffix);
    duration %= unit.length;
  }
  return text;
}

std::string format_utc(WallTime time) {
  const time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::string format_utc_ms(WallTime time) {
  const auto fraction = time - std::chrono::floor<std::chrono::seconds>(time);
  std::string text = format_utc(time);
  return text.insert(text.size() - 1,
                     fmt::format(".{:03}", fraction / std::chrono::milliseconds(1)));
}

}  // namespace wick
