#include <elf.h>
#include <fcntl.h>

#include <csignal>
#include <cstring>
#include <filesystem>
#include <random>
#include <thread>

#include "base/text.hpp"
#include "process/family.hpp"
#include "subject.hpp"
#include "symbolize/protocol.hpp"

namespace wick::test {
namespace {

using namespace std::chrono_literals;
using symbolize::NativeSymbolizer;

std::string proc_text(pid_t pid, const std::string& name) {
  return read_file(fmt::format("/proc/{}/{}", pid, name), 1 << 16).value_or("");
}

// The one process of that name that a launcher has started, and that launcher.
std::pair<pid_t, pid_t> helper_called(const std::string& name) {
  std::vector<std::pair<pid_t, pid_t>> found;
  for (const uint32_t launcher : process::children_of(getpid())) {
    for (const uint32_t helper : process::children_of(launcher)) {
      const std::string status = proc_text(static_cast<pid_t>(helper), "status");
      if (status.starts_with("Name:\t" + name) && status.find("State:\tZ") == std::string::npos)
        found.emplace_back(helper, launcher);
    }
  }
  REQUIRE(found.size() == 1);
  return found.front();
}

bool ends_soon(pid_t pid) {
  for (int attempt = 0; attempt < 1000; ++attempt, std::this_thread::sleep_for(10ms)) {
    const std::string status = proc_text(pid, "status");
    if (status.empty() || status.find("State:\tZ") != std::string::npos) return true;
  }
  return false;
}

// A Rust symbol whose every generic argument is a pair of the one before.
std::string rust_bomb() {
  constexpr std::string_view digits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string path = "INvC1a1f";
  size_t previous = path.size();
  path += "TuuE";
  for (int level = 0; level < 40; ++level) {
    const auto back =
        fmt::format("B{}{}_", digits[(previous - 1) / 62], digits[(previous - 1) % 62]);
    previous = path.size();
    path += fmt::format("T{0}{0}E", back);
  }
  return "_R" + path + "E";
}

struct Bystander {
  bool is_named() {
    // A fresh copy, so that the cache cannot answer.
    const std::string copy = scratch.write(fmt::format("copy{}.so", ++copies), contents);
    return Subject(copy).stacks(*symbolizer, neighbour).contains("neighbour;stir");
  }

  Scratch scratch;
  std::string path = build_library(scratch, "good.so");
  std::string contents = must(read_file(path, 1 << 20));
  Addresses neighbour = bytes_of(path, "neighbour");
  std::unique_ptr<NativeSymbolizer> symbolizer =
      must(NativeSymbolizer::create(std::make_shared<sandbox::Sandbox>(), 1min));
  int copies = 0;
};

}  // namespace

TEST_CASE_METHOD(Bystander, "the worker has no privileges and no files, and ends with its owner") {
  REQUIRE(is_named());
  const auto [worker, launcher] = helper_called("wick-names");
  for (const pid_t pid : {launcher, worker}) {
    const std::string status = proc_text(pid, "status");
    CHECK_THAT(status, Catch::Contains("CapPrm:\t0000000000000000"));
    CHECK_THAT(status, Catch::Contains("NoNewPrivs:\t1"));
    CHECK_THAT(status, !Catch::Contains("Uid:\t0\t"));
    CHECK(getsid(pid) != getsid(0));
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) kill(pid, number);
  }
  CHECK_THAT(proc_text(worker, "status"), Catch::Contains("Seccomp:\t2"));
  CHECK_THAT(proc_text(worker, "maps"), !Catch::Contains(scratch.path()));
  CHECK_THAT(proc_text(worker, "environ"), !Catch::Contains("PATH="));
  CHECK(is_named());
  CHECK(helper_called("wick-names").first == worker);
  symbolizer.reset();
  CHECK(ends_soon(worker));
  CHECK(ends_soon(launcher));
}

TEST_CASE_METHOD(Bystander, "children that were killed or idle are replaced at no file's cost") {
  REQUIRE(is_named());
  const auto [worker, launcher] = helper_called("wick-names");
  SECTION("worker") {
    kill(worker, SIGKILL);
  }
  SECTION("launcher") {
    kill(launcher, SIGKILL);
  }
  SECTION("idle") {
    for (int window = 0; window < 25; ++window) symbolizer->end_window();
  }
  REQUIRE(ends_soon(worker));
  CHECK(is_named());
  CHECK(symbolizer->counters().failures == 0);
}

TEST_CASE_METHOD(Bystander, "the children outlive the thread that started them") {
  symbolizer.reset();
  std::thread([this] {
    symbolizer =
        NativeSymbolizer::create(std::make_shared<sandbox::Sandbox>(), 1min).value_or(nullptr);
  }).join();
  REQUIRE(symbolizer);
  CHECK(is_named());
}

TEST_CASE_METHOD(Bystander, "each offset is named once") {
  const Subject subject(path);
  const auto first = subject.frames(*symbolizer, neighbour);
  symbolizer->end_window();
  CHECK(subject.frames(*symbolizer, neighbour) == first);
  CHECK(symbolizer->counters().asked == neighbour.size());
}

TEST_CASE_METHOD(Bystander, "answers are kept for as long as they are used") {
  const Subject subject(path);
  const auto first = subject.frames(*symbolizer, neighbour);
  SteadyTime now = steady_now();
  for (int round = 0; round < 4; ++round) {
    symbolizer->end_window(now += 5min);
    CHECK(subject.frames(*symbolizer, neighbour) == first);
  }
  CHECK(symbolizer->counters().asked == neighbour.size());

  for (int round = 0; round < 2; ++round) symbolizer->end_window(now += 5min);
  CHECK(subject.frames(*symbolizer, neighbour) == first);
  CHECK(symbolizer->counters().asked == 2 * neighbour.size());
}

TEST_CASE_METHOD(Bystander,
                 "a file that kills the worker is tried without DWARF, then left alone") {
  SECTION("in DWARF") {
    scratch.write("bomb.cpp", fmt::format(R"(volatile int v;
      [[gnu::always_inline]] inline void inner() __asm__("{}");
      inline void inner() {{ v = 1; }}
      extern "C" void outer() {{ inner(); }})",
                                          rust_bomb()));
    scratch.run("g++ -O2 -g -shared -fPIC bomb.cpp -o inlined.so");
    const Subject inlined(scratch.path("inlined.so"));
    CHECK(inlined.stacks(*symbolizer, bytes_of(scratch.path("inlined.so"), "outer")) ==
          std::set<std::string>{"outer"});
    CHECK(symbolizer->counters().failures == 1);
  }
  SECTION("in its symbols") {
    const Subject subject(build_library(scratch, "bomb.so", "-Dneighbour=" + rust_bomb()));
    for (const elf::Address address : {neighbour[0], neighbour[1]}) {
      CHECK(subject.stacks(*symbolizer, {address}) ==
            std::set{fmt::format("bomb.so+{:#x}", address)});
      CHECK(symbolizer->counters().failures == 2);
      symbolizer->end_window();
    }
  }
  CHECK(is_named());
}

TEST_CASE_METHOD(Bystander, "once a window's budget is spent, the next window makes up for it") {
  const std::string bomb =
      must(read_file(build_library(scratch, "bomb.so", "-Dneighbour=" + rust_bomb()), 1 << 20));
  symbolizer = must(NativeSymbolizer::create(std::make_shared<sandbox::Sandbox>(), 1s));
  for (int file = 0; file < 100; ++file) {
    Subject(scratch.write(fmt::format("bomb{}", file), bomb)).stacks(*symbolizer, {neighbour[0]});
  }
  // Each failure takes at least a fiftieth of the budget.
  CHECK(symbolizer->counters().failures > 0);
  CHECK(symbolizer->counters().failures < 50);
  const Subject good(path);
  CHECK_FALSE(good.stacks(*symbolizer, neighbour).contains("neighbour;stir"));
  symbolizer->end_window();
  CHECK(good.stacks(*symbolizer, neighbour).contains("neighbour;stir"));
}

TEST_CASE_METHOD(Bystander, "mutated and truncated files always get an answer") {
  const Subject original(path);
  std::vector<elf::FileOffset> offsets = {elf::FileOffset{0}, elf::FileOffset{UINT64_MAX}};
  for (const auto address : spread_over_text(path, 40)) {
    offsets.push_back(*original.file().offset_of(address));
  }
  std::mt19937_64 random(7);
  const auto sections = original.file().sections();
  for (int round = 0; round < 400; ++round) {
    std::string bytes = contents;
    for (int change = 0; change < 8; ++change) {
      const elf::Section& section = sections[random() % sections.size()];
      const uint64_t inside = section.offset + random() % (section.size + 1);
      // The section headers are at the end.
      const uint64_t place = change == 0 ? bytes.size() - 1 - random() % 2048 : inside;
      bytes[place % bytes.size()] = static_cast<char>(random());
    }
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    const Fd fd = must(open_regular(scratch.write(fmt::format("mutant{}", round), bytes)));
    const auto answers =
        frames_at(*symbolizer, {fd.get(), must(identify(fd.get())), "m", -1}, offsets);
    REQUIRE(answers.size() == offsets.size());
    REQUIRE(std::ranges::none_of(
        answers, [](const Frames& frames) { return frames.empty() || frames[0].name.empty(); }));
    symbolizer->end_window();
  }
  CHECK(is_named());
}

TEST_CASE_METHOD(Bystander, "a sparse file with terabyte sections costs only itself") {
  Elf64_Ehdr header;
  std::memcpy(&header, contents.data(), sizeof header);
  const Subject original(path);
  for (const char* name : {".symtab", ".strtab", ".debug_info", ".debug_line", ".rela.plt"}) {
    const size_t index = original.file().section(name) - original.file().sections().data();
    std::string bytes = contents;
    const uint64_t size = uint64_t{1} << 39;
    std::memcpy(&bytes[header.e_shoff + index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_size)],
                &size, sizeof size);
    const std::string huge = scratch.write(name, bytes);
    std::filesystem::resize_file(huge, size * 2);
    CHECK_FALSE(Subject(huge).frames(*symbolizer, neighbour)[0][0].name.empty());
  }
  CHECK(is_named());
}

TEST_CASE_METHOD(Bystander, "a file that shrinks or is rewritten gives no false names") {
  const std::string victim = scratch.write("victim.so", contents);
  const Subject subject(victim);
  REQUIRE(subject.stacks(*symbolizer, {neighbour[0]}).begin()->starts_with("neighbour"));
  SECTION("shrinks") {
    std::filesystem::resize_file(victim, 8192);
  }
  SECTION("rewritten") {
    build_library(scratch, "other.so", "-Dneighbour=an_impostor");
    scratch.run("cat other.so >victim.so");
  }
  CHECK(subject.stacks(*symbolizer, {neighbour[1]}).begin()->starts_with("victim.so+0x"));
  CHECK(is_named());
}

TEST_CASE("a malformed reply is refused") {
  const std::vector<debuginfo::Answer> answers = {{1, {{"outer", "a.c", 3}, {"inner", "", 0}}},
                                                  {2, {{"", "", 0}}}};
  const std::string bytes = symbolize::encode_answers(answers);
  CHECK(must(symbolize::decode_answers(bytes, 2))[0].frames == answers[0].frames);
  CHECK_FALSE(symbolize::decode_answers(bytes, 1));
  CHECK_FALSE(symbolize::decode_answers(bytes.substr(0, bytes.size() - 1), 2));
  CHECK_FALSE(symbolize::decode_answers("", 2));
}

TEST_CASE("the cache stays within its bytes and keeps what is in use") {
  constexpr size_t limit = 256 << 10;
  symbolize::AnswerCache cache(limit);
  const symbolize::AnswerCache::Key hot{1, elf::FileOffset{0}};
  cache.insert(hot, Frames{{"hot", "a.c", 1}});
  size_t peak = 0;
  for (uint64_t offset = 0; offset < 20000; ++offset) {
    cache.insert({2, elf::FileOffset{offset}}, Frames{{fmt::format("function{}", offset)}});
    if (offset % 100 == 0) REQUIRE_FALSE(cache.find(hot).empty());
    peak = std::max(peak, cache.bytes());
  }
  CHECK(peak <= limit);
  CHECK(cache.find({2, elf::FileOffset{0}}).empty());
  CHECK(cache.find(hot)[0].name == "hot");
}

}  // namespace wick::test
