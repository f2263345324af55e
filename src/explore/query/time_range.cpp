#include "query/time_range.hpp"

#include <re2/re2.h>

#include <ctime>
#include <set>

#include "base/text.hpp"

namespace wick::query {
namespace {

using namespace std::chrono_literals;
namespace chrono = std::chrono;

// With durations of up to 100 years on either side, no sum of nanoseconds overflows.
constexpr chrono::sys_seconds latest_time = chrono::sys_days(chrono::year(2150) / 1 / 1);

struct WrittenTime {
  std::optional<chrono::year_month_day> date;
  chrono::seconds of_day{};
  Duration fraction{};
  std::optional<chrono::seconds> offset;  // from UTC
};

Failure not_a_time(std::string_view text) {
  return fail(ErrorKind::Invalid,
              "\"{}\" is not a time such as 2026-05-02T15:00:00Z, \"2026-05-02 15:00\", "
              "2026-05-02, 13:40, 1777734000 or now-2h",
              text);
}

int digits_value(std::string_view digits) {
  return parse_integer<int>(digits).value_or(0);
}

std::optional<WrittenTime> parse_written(std::string_view text) {
  static const RE2 form(R"((?i)(?:(\d{4})-(\d\d?)-(\d\d?)(?:[T ] *|$))?)"
                        R"((?:([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d|60)(?:[.,](\d+))?)?)?)"
                        R"( *(?:(Z|UTC|GMT)|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)");
  std::string year, month, day, hour, minute, second, fraction, utc, sign, zone_hour, zone_minute;
  if (!RE2::FullMatch({text.data(), text.size()}, form, &year, &month, &day, &hour, &minute,
                      &second, &fraction, &utc, &sign, &zone_hour, &zone_minute) ||
      (year.empty() && hour.empty())) {
    return std::nullopt;
  }
  WrittenTime written;
  if (!year.empty()) {
    written.date = chrono::year(digits_value(year)) / digits_value(month) / digits_value(day);
    if (!written.date->ok()) return std::nullopt;
  }
  written.of_day =
      digits_value(hour) * 1h + digits_value(minute) * 1min + digits_value(second) * 1s;
  fraction.resize(9, '0');
  written.fraction = Duration(digits_value(fraction));
  if (!utc.empty() || !sign.empty()) {
    const auto offset = digits_value(zone_hour) * 1h + digits_value(zone_minute) * 1min;
    written.offset = sign == "-" ? -offset : offset;
  }
  return written;
}

chrono::seconds local_offset(chrono::sys_seconds instant) {
  const time_t seconds = instant.time_since_epoch().count();
  tm parts{};
  tzset();
  localtime_r(&seconds, &parts);
  return chrono::seconds(parts.tm_gmtoff);
}

// When clocks show that time on that day: never or twice where daylight saving starts or ends.
std::set<chrono::sys_seconds> instants_showing(const WrittenTime& written, chrono::sys_days day) {
  const chrono::sys_seconds shown = day + written.of_day;
  if (written.offset) return {shown - *written.offset};
  std::set<chrono::sys_seconds> instants;
  for (const auto offset : {local_offset(shown - 24h), local_offset(shown + 24h)}) {
    if (local_offset(shown - offset) == offset) instants.insert(shown - offset);
  }
  // Where clocks skip midnight, the day starts at the jump.
  if (instants.empty() && written.of_day == 0s) return {shown - local_offset(shown - 24h)};
  return instants;
}

Result<WallTime> place_in_time(const WrittenTime& written, std::string_view text, WallTime now) {
  const auto second = chrono::floor<chrono::seconds>(now);
  const auto clock = second + written.offset.value_or(local_offset(second));
  chrono::sys_days day = chrono::floor<chrono::days>(clock);
  auto instants = instants_showing(written, written.date ? chrono::sys_days(*written.date) : day);
  if (!written.date &&
      (instants.empty() ? day + written.of_day > clock : *instants.begin() > now)) {
    instants = instants_showing(written, --day);
  }
  if (instants.size() != 1) {
    return fail(ErrorKind::Invalid,
                "\"{}\" {} in the local zone, because the clocks change; add an offset such as "
                "+01:00",
                text, instants.empty() ? "does not occur" : "occurs twice");
  }
  const chrono::sys_seconds instant = *instants.begin();
  if (instant < chrono::sys_seconds() - 24h || instant > latest_time) {
    return fail(ErrorKind::Invalid, "\"{}\" is not between the years 1970 and 2150", text);
  }
  return instant + written.fraction;
}

Result<WallTime> parse_unix_time(std::string_view text) {
  const size_t point = std::min(text.find('.'), text.size());
  const auto whole = parse_integer<uint64_t>(text.substr(0, point));
  std::string fraction(text.substr(std::min(point + 1, text.size())));
  if (!whole || fraction.find('.') != std::string::npos) return not_a_time(text);
  fraction.resize(9, '0');
  // Shorter numbers are more likely a year, a date or a time of day than a moment before 1973.
  const bool in_seconds = point == 9 || point == 10 || *whole == 0;
  if (!in_seconds && point != 12 && point != 13) return not_a_time(text);
  const int64_t per_second = in_seconds ? 1 : 1000;
  const auto count = static_cast<int64_t>(*whole);
  if (count / per_second > latest_time.time_since_epoch().count()) return not_a_time(text);
  return WallTime(Duration(1s) / per_second * count +
                  Duration(digits_value(fraction) / per_second));
}

bool is_time_of_day(std::string_view text) {
  const auto written = parse_written(trim(text));
  return written && !written->date;
}

Result<WallTime> parse_bound(std::string_view name, std::string_view text, WallTime now) {
  auto time = parse_time(text, now);
  if (!time) return with_context(time.error(), name);
  return time;
}

}  // namespace

Result<WallTime> parse_time(std::string_view text, WallTime now) {
  text = trim(text);
  if (text == "now") return now;
  if (text.starts_with("now-")) return now - TRY(parse_duration(text.substr(4)));
  if (text.starts_with("now+")) return now + TRY(parse_duration(text.substr(4)));
  if (text.find_first_not_of("0123456789.") == std::string_view::npos) return parse_unix_time(text);
  const auto written = parse_written(text);
  if (!written) return not_a_time(text);
  return place_in_time(*written, text, now);
}

Result<TimeRange> resolve_range(const RangeRequest& request, WallTime now) {
  if (!request.from.empty() && !request.to.empty() && request.length) {
    return fail(ErrorKind::Invalid, "give at most two of --from, --to and --time-range");
  }
  // Rounded up, so that the range printed is the range used and holds the newest window.
  now = chrono::ceil<chrono::seconds>(now);
  TimeRange range{now, now};
  if (!request.to.empty()) range.to = TRY(parse_bound("--to", request.to, now));
  if (request.from.empty()) {
    range.from = range.to - request.length.value_or(default_range_length);
  } else {
    const bool dated_end = !request.to.empty() && !is_time_of_day(request.to);
    const bool follows_end = dated_end && is_time_of_day(request.from);
    range.from = TRY(parse_bound("--from", request.from, follows_end ? range.to : now));
    if (request.length) range.to = range.from + *request.length;
    if (is_time_of_day(request.to)) {
      // The first such time after the start, so that 23:50 to 00:10 crosses midnight. Two times
      // that would then be over 12 hours apart were more likely given the wrong way round.
      const WallTime next = TRY(parse_bound("--to", request.to, range.from + 24h - 1s));
      const bool swapped =
          is_time_of_day(request.from) && next - range.from > 12h &&
          parse_written(trim(request.to))->of_day <= parse_written(trim(request.from))->of_day;
      range.to = swapped ? next - 24h : next;
    }
  }
  if (range.from >= range.to) {
    return fail(ErrorKind::Invalid, "the range is empty: it starts at {} and ends at {}",
                format_utc(range.from), format_utc(range.to));
  }
  if (range.from < WallTime() - 24h || range.to > latest_time) {
    return fail(ErrorKind::Invalid, "the range is not between the years 1970 and 2150");
  }
  return range;
}

}  // namespace wick::query
