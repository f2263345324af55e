// Perf maps as they are appended to and rewritten. One input in four goes instead to the other
// texts that describe a process: its cgroup, its mounts and its container's files.
#include "runtime/perf_map/perf_map.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "base/text.hpp"
#include "perf_map/containers.hpp"
#include "support/harness.hpp"
#include "wick/walk_state.h"

namespace wick::fuzz {
namespace {

using runtime::perf_map::PerfMap;

enum MapForm : uint8_t { appended, rewritten, repeated, container_text, map_forms };

constexpr char step_separator = '\f';
constexpr size_t max_steps = 8;
constexpr size_t max_probes = 96;

SteadyTime fake_now(std::chrono::hours(1));

// Both ends of each line's range, by another reading than the one under test.
std::vector<uint64_t> probes_for(std::string_view text) {
  std::vector<uint64_t> frames;
  for (const std::string_view line : split(text, '\n')) {
    const std::string start_of_line(line.substr(0, 64));
    char* rest = nullptr;
    const uint64_t start = std::strtoull(start_of_line.c_str(), &rest, 16);
    const uint64_t end = start + std::strtoull(rest, nullptr, 16);
    for (const uint64_t address : {start, end - 1, end}) {
      frames.push_back(uint64_t{WICK_FRAME_ANONYMOUS} << WICK_FRAME_KIND_SHIFT |
                       (address & WICK_FRAME_PAYLOAD_MASK));
    }
    if (frames.size() >= max_probes) break;
  }
  return frames;
}

std::vector<std::string> names_from(PerfMap& map, std::vector<uint64_t> frames,
                                    runtime::NamePool& pool) {
  fake_now += std::chrono::minutes(1);
  map.name(frames, pool);
  std::vector<std::string> names;
  for (const uint64_t frame : frames) {
    const auto named = pool.find(frame);
    require(named || frame >> WICK_FRAME_KIND_SHIFT == WICK_FRAME_ANONYMOUS);
    require_valid_text(names.emplace_back(named ? named->name : ""));
  }
  return names;
}

void follow_map(std::string_view input, uint8_t form) {
  const auto pid = static_cast<uint32_t>(getpid());
  const std::string path = fmt::format("/tmp/perf-{}.map", pid);
  const Fd file = must(open_file(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, 0600));
  const std::vector<uint64_t> probes = probes_for(input);
  static sandbox::Reader reader(std::make_shared<sandbox::Sandbox>());
  runtime::perf_map::Budget budget;
  constexpr size_t others = 1 << 20;
  runtime::NamePool pool;
  {
    const SteadyTime started = fake_now - std::chrono::minutes(1);
    PerfMap followed(pid, started, budget, reader);
    std::vector<std::string> names;
    auto steps = split(input, step_separator);
    steps.resize(std::min(steps.size(), max_steps));
    for (const std::string_view step : steps) {
      if (form == rewritten) require(ftruncate(file.get(), 0) == 0);
      for (int copy = 0; copy < (form == repeated ? 80 : 1); ++copy)
        must(write_all(file.get(), step));
      names = names_from(followed, probes, pool);
      // As if the other processes had used up the entries, from the second step on.
      if (form == repeated && budget.entries < others) budget.entries += others;
    }
    if (form == appended) {
      PerfMap fresh(pid, started, budget, reader);
      require(names == names_from(fresh, probes, pool), "a map read in steps is the same map");
    }
  }
  require(budget.entries == (form == repeated ? others : 0));
  unlink(path.c_str());
}

}  // namespace

void write_seeds() {
  std::string many;
  for (int i = 1; i < 400; ++i) many += fmt::format("{:x} 18 f\n", i * 16);
  int number = 0;
  for (const std::string& map :
       {std::string("1000 40 py::Cart.total:/app/cart.py\n1020 8 JS:*größe /a b/s.js:12:3\n10\f"
                    "10 100 LazyCompile:~ file:///m.mjs:1\r\n0x2000\t0x10 Eval: node:fs:2:1\n"),
        std::string("0x7f10 0x80 int com.shop.Cart.total(java.util.List)\n\f7f00 20 stub\n"),
        "30 10 " + std::string(4090, 'n') + "\fnn\n30 8 short\n", "1 1 a\n\f" + many}) {
    for (const MapForm form : {appended, rewritten, repeated}) {
      write_file(std::to_string(++number), bytes_of(form) + map);
    }
  }
  for (const std::string& text : container_seeds()) {
    write_file(std::to_string(++number), bytes_of(container_text) + text);
  }
}

void run_input(std::string_view input) {
  const uint8_t form = take_choice(input) % map_forms;
  if (form == container_text) return read_container_text(input);
  follow_map(input, form);
}

}  // namespace wick::fuzz

// A map is looked at only so often, and read only so fast.
wick::SteadyTime fake_steady_now() asm("__wrap__ZNSt6chrono3_V212steady_clock3nowEv");
wick::SteadyTime fake_steady_now() {
  return wick::fuzz::fake_now;
}
