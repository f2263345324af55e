// Folded stacks and pprof, in every encoding. What is read must also survive being written.
#include <array>

#include "formats/folded.hpp"
#include "formats/gzip.hpp"
#include "formats/pprof.hpp"
#include "formats/profile_file.hpp"
#include "pprof.pb.h"
#include "support/harness.hpp"

namespace wick::fuzz {
namespace {

const std::array<formats::Selection, 4> selections = {{
    {},
    {.type = ProfileType::Alloc},
    {.labels = {{"pod", "a"}}},
    {.type = TypeName("samples"), .service = "api"},
}};

// With all that other programs write and Wick does not.
std::string foreign_pprof() {
  pprof::Profile profile;
  for (const char* text : {"", "samples", "count", "cpu", "nanoseconds", "alloc_space", "bytes",
                           "main", "_ZN2db4scanEv", "a.c", "/lib/libc.so", "pod", "a",
                           "service_name", "api", "label: version=1", "milliseconds"}) {
    profile.add_string_table(text);
  }
  for (const int type : {1, 3, 5}) {
    auto* sample_type = profile.add_sample_type();
    sample_type->set_type(type);
    sample_type->set_unit(type + 1);
  }
  *profile.mutable_period_type() = profile.sample_type(1);
  profile.set_period(10'000'000);
  profile.set_time_nanos(1777734000'000'000'000);
  profile.set_duration_nanos(15'000'000'000);
  profile.set_default_sample_type(3);
  profile.add_comment(15);
  auto* mapping = profile.add_mapping();
  mapping->set_id(1);
  mapping->set_memory_start(0x1000);
  mapping->set_filename(10);
  for (int id = 1; id <= 3; ++id) {
    auto* function = profile.add_function();
    function->set_id(id);
    function->set_name(id == 2 ? 0 : 7);
    function->set_system_name(8);
    function->set_filename(9);
    auto* location = profile.add_location();
    location->set_id(id);
    location->set_mapping_id(1);
    location->set_address(0x1000 + id);
    for (int inlined = 1; inlined < id; ++inlined) {
      auto* line = location->add_line();
      line->set_function_id(inlined);
      line->set_line(id);
    }
    auto* sample = profile.add_sample();
    for (int frame = 1; frame <= id; ++frame) sample->add_location_id(frame);
    for (const int64_t value : {1L, 10'000'000L, INT64_MAX / 4}) sample->add_value(value);
    auto* label = sample->add_label();
    label->set_key(id == 1 ? 11 : 13);
    label->set_str(label->key() + 1);
  }
  return profile.SerializeAsString();
}

std::string widened(std::string_view ascii, size_t width) {
  std::string text;
  for (const char letter : ascii) text += letter + std::string(width - 1, '\0');
  return text;
}

}  // namespace

void write_seeds() {
  const std::string folded = "api;main;scan 70\r\napi;main;a b [k] 9223372036854775\n\napi 1\n";
  const std::string own = formats::write_pprof(must(formats::read_folded(folded)));
  int number = 0;
  for (const std::string& file :
       {folded, "\xef\xbb\xbf" + folded + "größe 2\n", widened(folded, 2),
        "\xff\xfe" + widened(folded, 2), std::string("\xff\xfe\0\0", 4) + widened(folded, 4), own,
        formats::gzip(formats::gzip(own)), foreign_pprof()}) {
    must(formats::read_profile(file));
    for (size_t choice = 0; choice < selections.size(); ++choice) {
      write_file(std::to_string(++number), static_cast<char>(choice) + file);
    }
  }
}

void run_input(std::string_view input) {
  const formats::Selection& selection = selections[take_choice(input) % selections.size()];
  const auto profile = formats::read_profile(std::string(input), selection);
  if (!profile) return require(!profile.error().message.empty());
  require_sound(*profile);
  require(profile->start + profile->duration >= profile->start);
  require(must(formats::read_pprof(formats::write_pprof(*profile))).total() == profile->total());
  require_valid_text(formats::write_folded(*profile));
}

}  // namespace wick::fuzz
