#include "formats/spelling.hpp"

#include "formats/folded.hpp"
#include "profile/markers.hpp"
#include "profile/runtimes.hpp"
#include "support/catch.hpp"

namespace wick::formats {
namespace {

using enum FrameKind;

std::vector<FrameKind> kinds_in(const Profile& profile, size_t sample) {
  std::vector<FrameKind> kinds;
  for (const FrameId id : profile.stack(profile.samples[sample])) {
    kinds.push_back(profile.frames[id].kind);
  }
  return kinds;
}

TEST_CASE("a frame's kind is inferred from its name and files") {
  const std::vector<FrameText> frames = {
      {.name = "tcp_sendmsg [k]", .kind = Kernel},
      {.name = "tcp_sendmsg_[k]", .kind = Kernel},
      {.name = "[unknown] [k]", .kind = Kernel, .is_unnamed = true},
      {.name = "schedule", .binary = "[kernel.kallsyms]", .kind = Kernel},
      {.name = "parse.part.0", .kind = Native},
      {.name = "std::function<void (int)>::operator()", .kind = Native},
      {.name = "libc.so.6+0x27280", .kind = Native, .is_unnamed = true},
      {.name = "[vdso]+0x6a0", .kind = Native, .is_unnamed = true},
      {.name = "0x7f00a0", .kind = Native, .is_unnamed = true},
      {.name = "python3.11+0x4fee40", .kind = Interpreter, .is_unnamed = true},
      {.name = "_PyEval_EvalFrameDefault", .kind = Interpreter},
      {.name = "list_sort", .binary = "/usr/lib/libpython3.12.so.1.0", .kind = Interpreter},
      {.name = "PyInit_fast", .binary = "/app/fast.so", .kind = Native},
      {.name = "vtable stub [stub]", .kind = Interpreter},
      {.name = "Cart.total (cart.py)", .kind = Python},
      {.name = "total (shop/cart.py:12)", .kind = Python},
      {.name = "total", .file = "/app/cart.py", .kind = Python},
      {.name = "_find_and_load (<frozen importlib._bootstrap>)", .kind = Python},
      {.name = "(anonymous) (server.mjs)", .kind = JavaScript},
      {.name = "emit (node:events)", .kind = JavaScript},
      {.name = "Cart#total (cart.rb)", .kind = Ruby},
      {.name = "Cart::total (Cart.php)", .kind = Php},
      {.name = "Cart::total (Cart.pm)", .kind = Perl},
      {.name = "total (cart.lua)", .kind = Generated},
      {.name = "com.shop.Cart.total", .kind = Java},
      {.name = "shop.core$total.invoke", .file = "core.clj", .kind = Java},
      {.name = "main.Cart.Total", .file = "/src/cart.go", .kind = Go},
      {.name = "runtime.memmove", .kind = Go},
      {.name = "[created by main.main]", .file = "/src/main.go", .kind = Marker},
      idle_marker,
      unknown_code,
      anonymous_code,
      unnamed_code(Python),
      unnamed_code(JavaScript),
      unnamed_code(Java),
      unnamed_process,
  };
  for (const FrameText& frame : frames) {
    CAPTURE(frame.name);
    CHECK(infer_from_spelling({.name = frame.name, .file = frame.file, .binary = frame.binary}) ==
          frame);
  }
}

TEST_CASE("a frame that could be of two languages takes that of its stack") {
  const auto profile = read_folded(
      "api;runtime.main;main.Cart.Total;main.work;crc.part.0 1\n"
      "java;java.lang.Thread.run;shop.core$total.invoke 1\n"
      "serve.py;<module> (gunicorn);run (base.py) 1\n"
      "node;start (www);listen (app.js) 1\n"
      "runtime.goexit;main.work 1\n");
  REQUIRE(profile);
  CHECK(kinds_in(*profile, 0) == std::vector{Process, Go, Go, Go, Native});
  CHECK(kinds_in(*profile, 1) == std::vector{Process, Java, Java});
  CHECK(kinds_in(*profile, 2) == std::vector{Process, Python, Python});
  CHECK(kinds_in(*profile, 3) == std::vector{Process, JavaScript, JavaScript});
  CHECK(kinds_in(*profile, 4) == std::vector{Go, Go});
}

TEST_CASE("a process and a function of one name are two frames") {
  const auto profile = read_folded("burn;main;burn 1\nburn;main 1\n");
  REQUIRE(profile);
  CHECK(kinds_in(*profile, 0) == std::vector{Process, Native, Native});
  CHECK(kinds_in(*profile, 1) == std::vector{Process, Native});
  CHECK(profile->frames.size() == 3);
}

TEST_CASE("a sample's status is read back from its marker") {
  std::string text = "app;main 1\n";
  for (int number = 1; number <= static_cast<int>(last_walk_status); ++number) {
    text += fmt::format("app;{};main 1\n", walk_marker(static_cast<WalkStatus>(number)));
  }
  const auto profile = read_folded(text + "app;[incomplete: a new reason];main 1\napp;[idle] 1\n");
  REQUIRE(profile);
  const auto& samples = profile->samples;
  for (size_t number = 0; number + 2 < samples.size(); ++number) {
    CHECK(samples[number].context.status == static_cast<WalkStatus>(number));
  }
  CHECK(samples[samples.size() - 2].context.status == WalkStatus::Incomplete);
  CHECK(samples.back().context.status == WalkStatus::Whole);
}

}  // namespace
}  // namespace wick::formats
