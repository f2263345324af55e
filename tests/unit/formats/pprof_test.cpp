#include "formats/pprof.hpp"

#include <random>

#include "formats/folded.hpp"
#include "formats/profile_file.hpp"
#include "pprof.pb.h"
#include "profile/builder.hpp"
#include "profile/markers.hpp"
#include "profile/runtimes.hpp"
#include "support/catch.hpp"

namespace wick::test {
namespace {

using Catch::Contains;

// As another producer would write it: two sample types, an inlined call, a location with no
// symbol, sparse ids and a label on one sample.
struct ForeignPprof {
  ForeignPprof() {
    text("");
    describe(*file.add_sample_type(), "samples", "count");
    describe(*file.add_sample_type(), "cpu", "microseconds");
    describe(*file.mutable_period_type(), "cpu", "microseconds");
    file.set_period(10);
    pprof::Mapping& mapping = *file.add_mapping();
    mapping.set_id(9);
    mapping.set_memory_start(0x7000);
    mapping.set_file_offset(0x1000);
    mapping.set_filename(text("/lib/libfoo.so"));
    pprof::Location& named = *file.add_location();
    named.set_id(1ULL << 40);
    for (const char* name : {"inlined", "main"}) {
      pprof::Function& function = *file.add_function();
      function.set_id(100 + file.function_size());
      function.set_name(text(name));
      named.add_line()->set_function_id(function.id());
    }
    pprof::Location& bare = *file.add_location();
    bare.set_id(7);
    bare.set_mapping_id(9);
    bare.set_address(0x7a20);
    add_sample({7, 1ULL << 40}, 3);
    pprof::Label& label = *add_sample({1ULL << 40}, 1).add_label();
    label.set_key(text("pod"));
    label.set_str(text("a"));
  }

  int64_t text(const std::string& value) {
    file.add_string_table(value);
    return file.string_table_size() - 1;
  }
  void describe(pprof::ValueType& into, const char* type, const char* unit) {
    into.set_type(text(type));
    into.set_unit(text(unit));
  }
  pprof::Sample& add_sample(const std::vector<uint64_t>& locations, int64_t count) {
    pprof::Sample& sample = *file.add_sample();
    sample.mutable_location_id()->Assign(locations.begin(), locations.end());
    sample.add_value(count);
    sample.add_value(count * 10);
    return sample;
  }
  Result<Profile> read(const formats::Selection& selection = {}) const {
    return formats::read_profile(file.SerializeAsString(), selection);
  }
  std::string error() const { return read().error().message; }

  pprof::Profile file;
};

}  // namespace

TEST_CASE("a written pprof reads back whole") {
  ProfileBuilder builder;
  builder.add(std::vector{builder.frame("app"), builder.frame("f<int>", "a.cc", 12)}, 30);
  Profile written = std::move(builder).finish();
  written.labels = {{"service_name", "a=b"}};
  written.value_type = GENERATE(ValueType{ProfileType::Cpu, "nanoseconds", 10},
                                ValueType{ProfileType::Cpu, "samples", 1},
                                ValueType{ProfileType::Alloc, "bytes", 0});
  written.start += std::chrono::seconds(1'700'000'000);
  written.duration = std::chrono::seconds(15);

  const Profile read = must(formats::read_profile(formats::write_pprof(written)));
  CHECK(read.labels == written.labels);
  CHECK(read.value_type == written.value_type);
  CHECK(read.start == written.start);
  CHECK(read.duration == written.duration);
  CHECK(formats::write_folded(read) == formats::write_folded(written));
  const FrameId leaf = read.stack(read.samples.at(0)).back();
  CHECK(read.file(leaf) == "a.cc");
  CHECK(read.frames[leaf].line == 12);
}

TEST_CASE("a written pprof keeps what is known of each frame, and each sample's labels") {
  using enum FrameKind;
  const std::vector<FrameText> frames = {
      {.name = "Shop.main", .kind = Process},
      marker(walk_marker(WalkStatus::NoUnwindInfo)),
      {"main", "a.c", 9, 7, 3, "/bin/app", "ab12"},
      {"step", "a.h", 4, 2, 11, "/bin/app", "ab12", Native, false, true},
      {"step", "a.h", 4, 2, 11, "/bin/app", "cd34"},
      {.name = "libz.so+0x1f0", .binary = "/lib/libz.so", .is_unnamed = true},
      {.name = "list_sort", .binary = "/bin/python3.11", .kind = Interpreter},
      {.name = "run (manage)", .file = "/app/manage", .line = 3, .kind = Python},
      {.name = "start (www)", .file = "/app/www", .line = 1, .column = 70'000, .kind = JavaScript},
      {.name = "shop$total.invoke", .kind = Java},
      {.name = "shop$add.invoke", .kind = Java, .is_inlined = true},
      {.name = "itable stub [stub]", .kind = Interpreter},
      {.name = "lua:total", .kind = Generated},
      unnamed_code(Java),
      {.name = "schedule [k]", .kind = Kernel},
  };
  ProfileBuilder builder;
  std::vector<FrameId> stack;
  stack.reserve(frames.size());
  for (const FrameText& frame : frames) stack.push_back(builder.frame(frame));
  builder.add(stack, 3);
  builder.add(stack, 4, {.labels = builder.label_set(Labels{{"thread", "io-*"}, {"span", "7f"}})});
  const std::string bytes = formats::write_pprof(std::move(builder).finish());

  pprof::Profile file;
  REQUIRE(file.ParseFromString(bytes));
  CHECK(file.sample(0).location_id_size() == std::ssize(frames) - 2);

  const Profile read = must(formats::read_pprof(bytes));
  REQUIRE(read.samples.size() == 2);
  const Sample& labelled = read.samples[1];
  REQUIRE(labelled.depth == frames.size());
  for (size_t at = 0; at < frames.size(); ++at) {
    CAPTURE(frames[at].name);
    CHECK(read.text(read.stack(labelled)[at]) == frames[at]);
  }
  CHECK(labelled.context.status == WalkStatus::NoUnwindInfo);
  std::string labels;
  for (const auto& [key, value] : read.label_sets[labelled.context.labels]) {
    labels += fmt::format("{}={} ", read.strings[key], read.strings[value]);
  }
  CHECK(labels == "span=7f thread=io-* ");
  CHECK(read.samples[0].context.labels == 0);
  CHECK(must(formats::read_pprof(bytes, {.labels = {{"thread", "io-*"}}})).total() == 4);
}

TEST_CASE_METHOD(ForeignPprof, "inlined and unsymbolized locations become frames") {
  const Profile profile = must(read());
  CHECK(formats::write_folded(profile) == "main;inlined 1\nmain;inlined;libfoo.so+0x1a20 3\n");
  CHECK(profile.value_type == ValueType{ProfileType::Cpu, "nanoseconds", 10'000});
  CHECK(profile.total() == 40'000);
}

TEST_CASE_METHOD(ForeignPprof, "a sample type and labels select part of a pprof") {
  CHECK(must(read({.type = TypeName("samples")})).total() == 4);
  CHECK_THAT(read({.type = ProfileType::Alloc}).error().message, Contains("samples, cpu"));
  CHECK(must(read({.labels = {{"pod", "a"}}})).total() == 10'000);
  CHECK(must(read({.labels = {{"pod", "b"}}})).total() == 0);
  file.set_default_sample_type(text("samples"));
  CHECK(must(read()).total() == 4);
  describe(*file.mutable_sample_type(1), "alloc_space", "bytes");
  CHECK(must(read({.type = ProfileType::Alloc})).total() == 40);
  CHECK(must(read({.type = ProfileType::Cpu})).total() == 40'000);
}

TEST_CASE_METHOD(ForeignPprof, "an unsound pprof is refused with the reason") {
  SECTION("missing location") {
    add_sample({8}, 1);
    CHECK_THAT(error(), Contains("location that is missing"));
  }
  SECTION("missing string") {
    file.mutable_function(0)->set_name(-1);
    CHECK_THAT(error(), Contains("string that is missing"));
  }
  SECTION("missing value") {
    add_sample({7}, 1).mutable_value()->RemoveLast();
    CHECK_THAT(error(), Contains("one value for each"));
  }
  SECTION("negative value") {
    add_sample({7}, -1);
    CHECK_THAT(error(), Contains("negative"));
  }
  SECTION("overflow of one value") {
    add_sample({7}, INT64_MAX / 100);
    CHECK_THAT(error(), Contains("2^63"));
  }
  SECTION("overflow of the total") {
    add_sample({7}, INT64_MAX / 15'000);
    add_sample({}, INT64_MAX / 15'000);
    CHECK_THAT(error(), Contains("add up"));
  }
  SECTION("a small file that expands to a huge stack") {
    for (int i = 0; i < 20'000; ++i) file.mutable_location(1)->add_line()->set_function_id(101);
    add_sample(std::vector<uint64_t>(100'000, 7), 1);
    CHECK_THAT(error(), Contains("deeper than the limit"));
  }
}

TEST_CASE_METHOD(ForeignPprof, "a mutated pprof gives a sound profile or an Invalid error") {
  std::mt19937 random(1);
  const std::string original = file.SerializeAsString();
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    std::string bytes = original;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    if (round % 4 == 0) bytes.resize(random() % bytes.size());
    const auto profile = formats::read_profile(bytes);
    if (profile) {
      ++accepted;
      REQUIRE(must(formats::read_pprof(formats::write_pprof(*profile))).total() ==
              profile->total());
    } else {
      REQUIRE(profile.error().kind == ErrorKind::Invalid);
    }
  }
  CHECK(accepted > 0);
  CHECK(accepted < 5000);
}

}  // namespace wick::test
