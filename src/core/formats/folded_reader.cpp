#include <tsl/robin_map.h>

#include <algorithm>

#include "base/log.hpp"
#include "base/text.hpp"
#include "formats/bounded_builder.hpp"
#include "formats/folded.hpp"
#include "formats/pprof_types.hpp"
#include "profile/types.hpp"

namespace wick::formats {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
constexpr std::string_view folded_blanks = " \t";

// Removes the first line from `text`. LF, CRLF and a lone CR each end a line.
std::string_view take_line(std::string_view& text) {
  // In blocks, so that a file with one kind of ending is not searched to its end for the other.
  size_t end = 0;
  for (bool found = false; !found && end < text.size();) {
    const std::string_view block = text.substr(end, 1024);
    const std::string_view before = block.substr(0, block.find('\n'));
    const size_t length = std::min(before.size(), before.find('\r'));
    found = length < block.size();
    end += length;
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(line.size());
  if (!text.empty()) text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  return line;
}

// Without what editors and shells leave around a line: a byte order mark (joined files have
// several), white space, no-break spaces and the end-of-file character of DOS.
std::string_view without_debris(std::string_view line) {
  while (line.starts_with(utf8_mark)) line.remove_prefix(utf8_mark.size());
  while (!line.empty()) {
    if (line.ends_with("\xC2\xA0")) {
      line.remove_suffix(2);
    } else if (line.back() == '\x1a' || trim(line.substr(line.size() - 1)).empty()) {
      line.remove_suffix(1);
    } else {
      break;
    }
  }
  return line;
}

Result<int64_t> parse_count(std::string_view text) {
  // Some tools print every count as a float.
  const size_t point = text.find('.');
  const bool whole = point != std::string_view::npos && text.substr(point) == ".0";
  const auto count = parse_integer<int64_t>(whole ? text.substr(0, point) : text);
  if (count && *count >= 0) return *count;
  return fail(ErrorKind::Invalid, "\"{}\" is not a count: a whole number from 0 to 2^63 - 1",
              cut_utf8(text, 40));
}

ValueType folded_value_type(const TypeName& type) {
  const TypeName name = type_named(type.text());
  const ProfileType known = name.known().value_or(ProfileType::Cpu);
  if (known == ProfileType::Cpu) return {name, std::string(samples_unit), 1};
  return {name, std::string(facts_of(known).unit)};
}

class FoldedParser {
 public:
  Result<> read_line(std::string_view line) {
    if (line.size() > max_record_bytes) {
      return fail(ErrorKind::Invalid, "longer than the limit of {} bytes", max_record_bytes);
    }
    const size_t gap = line.find_last_of(folded_blanks);
    // A comment that ends in a number would otherwise pass for a stack.
    if (gap == std::string_view::npos || line.starts_with("# ") || line.find('\0') != line.npos) {
      return fail(ErrorKind::Invalid, "expected \"frame;frame;frame COUNT\", found \"{}\"",
                  cut_utf8(line, 40));
    }
    const int64_t count = TRY(parse_count(line.substr(gap + 1)));
    const std::string_view frames = trim(line.substr(0, gap));
    ++lines_;
    const size_t inner_gap = frames.find_last_of(folded_blanks);
    if (inner_gap != frames.npos && parse_integer<int64_t>(frames.substr(inner_gap + 1))) {
      ++lines_with_two_numbers_;
    }
    stack_.clear();
    for (const std::string_view name : split(frames, ';')) {
      auto known = frames_.find(name);
      if (known == frames_.end()) {
        // Some tools end every frame with ';', the last one too.
        if (trim(name).empty()) continue;
        known = frames_.emplace(name, builder_.frame(trim(name))).first;
      }
      stack_.push_back(known->second);
    }
    if (frames_.size() > max_table_entries) {
      return fail(ErrorKind::Invalid, "more than the limit of {} names", max_table_entries);
    }
    return builder_.add(stack_, count);
  }

  Profile finish() && {
    if (lines_ > 1 && lines_with_two_numbers_ == lines_) {
      log::warning(
          "every line ends in two numbers, as in a differential folded file; the last is read as "
          "the count and the other as part of a name");
    }
    return std::move(builder_).finish();
  }

 private:
  BoundedBuilder builder_;
  tsl::robin_map<std::string_view, FrameId> frames_;  // by their text in the file
  std::vector<FrameId> stack_;
  size_t lines_ = 0;
  size_t lines_with_two_numbers_ = 0;
};

}  // namespace

Result<Profile> read_folded(std::string_view text, const TypeName& type) {
  FoldedParser parser;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = without_debris(take_line(text));
    if (line.empty()) continue;
    const auto read = parser.read_line(line);
    if (!read) return with_context(read.error(), fmt::format("line {}", number));
  }
  Profile profile = std::move(parser).finish();
  profile.value_type = folded_value_type(type);
  return profile;
}

}  // namespace wick::formats
