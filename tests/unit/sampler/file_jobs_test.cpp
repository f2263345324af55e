#include "sampler/file_jobs.hpp"

#include "runtime/python/build.hpp"
#include "runtime/v8/metadata.hpp"
#include "support/catch.hpp"

namespace wick::test {

TEST_CASE("a table from a parser must have the form that the walker relies on") {
  const auto is_sound = [](size_t rules, std::vector<wick_row> rows) {
    return sampler::is_sound(unwind::Chunk{std::vector<wick_rule>(rules), std::move(rows)});
  };
  CHECK(is_sound(2, {0, 5 << 16 | 1, 9 << 16}));
  CHECK_FALSE(is_sound(1, {}));
  CHECK_FALSE(is_sound(1, {5 << 16}));
  CHECK_FALSE(is_sound(2, {0, 5 << 16 | 2}));
  CHECK_FALSE(is_sound(2, {0, 5 << 16 | 1, 5 << 16}));
  CHECK_FALSE(is_sound(WICK_CHUNK_MAX_RULES + 1, {0}));
}

TEST_CASE("a version from a parser is 12 hexadecimal digits at most") {
  CHECK(is_sound(sampler::Inspection{.version = "0123456789ab"}));
  CHECK_FALSE(is_sound(sampler::Inspection{.version = "0123456789abc"}));
  CHECK_FALSE(is_sound(sampler::Inspection{.version = "a\"b"}));
}

TEST_CASE("a runtime from a parser is refused if it would steer the agent astray") {
  const auto is_taken = [](wick_runtime_kind kind, auto facts) {
    return runtime::make_image({kind, sandbox::encode(Result<decltype(facts)>(facts))}) != nullptr;
  };
  using runtime::python::Build, runtime::v8::Metadata;
  CHECK(is_taken(WICK_RUNTIME_PYTHON, Build{.minor = 12}));
  CHECK_FALSE(is_taken(WICK_RUNTIME_PYTHON, Build{.minor = 12, .text_kind_bit = 64}));
  CHECK_FALSE(is_taken(WICK_RUNTIME_V8, Build{.minor = 12}));
  CHECK(is_taken(WICK_RUNTIME_V8, Metadata{}));
  CHECK_FALSE(is_taken(WICK_RUNTIME_V8, Metadata{.walker = {.builtins_end = UINT64_MAX}}));
}

}  // namespace wick::test
