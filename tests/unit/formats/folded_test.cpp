#include "formats/folded.hpp"

#include "formats/gzip.hpp"
#include "formats/profile_file.hpp"
#include "profile/builder.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using Catch::Contains;
using namespace std::string_literals;

std::string refolded(std::string bytes) {
  return formats::write_folded(must(formats::read_profile(std::move(bytes))));
}

std::string utf16(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit);
  }
  return bytes;
}

}  // namespace

TEST_CASE("folded output merges lines, counts samples and keeps names on one line") {
  ProfileBuilder builder;
  const FrameId root = builder.frame("app");
  builder.add(std::vector{root, builder.frame("<[u8; 4]>::eq", "a.rs", 1)}, 20);
  builder.add(std::vector{root, builder.frame("<[u8; 4]>::eq", "a.rs", 2)}, 10);
  builder.add(std::vector{root, builder.frame("two\nlines")}, 1);
  Profile profile = std::move(builder).finish();
  profile.value_type.period = 10;
  CHECK(formats::write_folded(profile) == "app;<[u8: 4]>::eq 3\napp;two lines 1\n");
  profile.value_type.type = ProfileType::OffCpu;
  CHECK(formats::write_folded(profile) == "app;<[u8: 4]>::eq 30\napp;two lines 1\n");
}

TEST_CASE("a folded file reads the same however it was saved") {
  const std::string plain = "a;b c 3\na;é😀 4\n";
  const std::u16string wide = u"a;b c 3\r\na;é😀 4\r\n";
  const std::string saved = GENERATE_COPY(
      as<std::string>(), "a;b c 3\r\na;é😀 4", "a;b c 3\ra;é😀 4\r", "\xEF\xBB\xBF" + plain,
      "\n a;b c\t3 \t\n\n  \na;é😀;  4.0\n\x1a", "a;b c 1\na;é😀 4\na;b c 2\nz 0\n",
      utf16(u"\uFEFF" + wide, true), utf16(u"\uFEFF" + wide, false), utf16(wide, true),
      utf16(wide, false), formats::gzip(plain), formats::gzip(utf16(wide, true)),
      formats::gzip("a;b c 3\n") + formats::gzip("a;é😀 4\n"));
  CHECK(refolded(saved) == plain);
}

TEST_CASE("a folded file has no time, and its type sets only the unit") {
  const Profile cpu = must(formats::read_folded("a 5\n 2\n"));
  CHECK(cpu.value_type.unit == "samples");
  CHECK(cpu.duration.count() == 0);
  CHECK(formats::write_folded(cpu) == "[unknown] 2\na 5\n");
  CHECK(must(formats::read_folded("a 5", ProfileType::Alloc)).value_type.unit == "bytes");
}

TEST_CASE("a long line is read whole, and only a huge name is cut") {
  const size_t length = GENERATE(1021, 1022, 1023, 5000, 20'000);
  const std::string kept(std::min(length, formats::max_name_bytes), 'x');
  CHECK(refolded(std::string(length, 'x') + " 1\r\ny 2") == kept + " 1\ny 2\n");
}

TEST_CASE("a bad folded line is an error with its number") {
  const std::string line =
      GENERATE(as<std::string>(), "a;b", "17", "a -1", "a 1.5", "a 1,000", "a 1e3",
               "a 99999999999999999999", "a 9223372036854775807", "# made in 2026", "a\0b 1"s,
               std::string(formats::max_record_bytes, 'a') + " 1");
  const auto profile = formats::read_profile("ok 1\r\n\r\n" + line + "\nok 1\n");
  REQUIRE_FALSE(profile);
  CHECK(profile.error().kind == ErrorKind::Invalid);
  CHECK_THAT(profile.error().message, Contains("line 3:"));
}

TEST_CASE("large gzip contents, which are measured first, come out whole") {
  const std::string megabyte = std::string(1 << 20, 'x') + "y";
  const std::string member = formats::gzip(megabyte);
  std::string packed;
  for (int i = 0; i < 50; ++i) packed += member;
  const std::string contents = must(formats::gunzip(packed, 64 << 20));
  CHECK(contents.size() == 50 * megabyte.size());
  CHECK(contents.find('y') == 1 << 20);
}

TEST_CASE("gzip data that is cut, damaged or too large is refused") {
  const std::string text(200'000, 'x');
  std::string packed = formats::gzip(text);
  CHECK(must(formats::gunzip(packed, text.size())) == text);
  CHECK(must(formats::gunzip(formats::gzip(""), 0)).empty());
  CHECK_THAT(formats::gunzip(packed, text.size() - 1).error().message, Contains("limit"));
  CHECK_THAT(formats::gunzip(packed.substr(0, 40), 1 << 20).error().message, Contains("cut short"));
  packed[packed.size() - 6] ^= 1;
  CHECK_THAT(formats::gunzip(packed, 1 << 20).error().message, Contains("damaged"));
}

}  // namespace wick::test
