// Samples a process and prints what `wick record` keeps to itself, the addresses, so that tests can
// hold them against other tools. Prints "ready", samples until standard input ends, then prints
// one JSON document.

#include <poll.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "agent/raw_window.hpp"
#include "base/text.hpp"
#include "sampler/sampler.hpp"
#include "symbolize/native.hpp"

namespace wick {
namespace {

using nlohmann::json;

class AddressLog : public sampler::Sink {
 public:
  void on_process(const sampler::ProcessInfo& /*process*/) override {}
  void on_runtime(const wick_process_key& /*key*/,
                  const sampler::HostedProgram& /*hosted*/) override {}

  void on_sample(const sampler::RawSample& sample) override {
    const std::vector<uint64_t> frames(sample.user.begin(), sample.user.end());
    ++counts_[{sample.process.pid, sample.status == WICK_WALK_ROOT, frames}];
    for (const uint64_t frame : frames) {
      if (agent::kind_of(frame) == WICK_FRAME_FILE)
        by_file_[agent::file_id_of(frame)].insert(frame);
    }
  }

  json stacks() const {
    json all = json::array();
    for (const auto& [stack, count] : counts_) {
      const auto& [pid, whole, frames] = stack;
      all.push_back({{"pid", pid}, {"whole", whole}, {"frames", frames}, {"count", count}});
    }
    return all;
  }

  json frames(sampler::FileStore& files, symbolize::NativeSymbolizer& symbolizer) const {
    json all = json::object();
    for (const auto& [id, frames] : by_file_) {
      const auto file = files.file(id, 0);
      const Fd contents =
          open_regular(fmt::format("/proc/self/fd/{}", file->fd.get())).value_or(Fd());
      const auto elf = elf::ElfFile::open(contents.get());
      std::vector<elf::FileOffset> offsets;
      for (const uint64_t frame : frames)
        offsets.push_back(elf::FileOffset{frame & WICK_FRAME_OFFSET_MASK});
      std::vector<json> names(offsets.size(), json::array());
      symbolizer.symbolize(
          {file->fd.get(), file->identity, file->path, file->root ? file->root->top.get() : -1},
          offsets, [&](size_t index, std::span<const FrameText> found) {
            for (const FrameText& frame : found) {
              names[index].push_back(
                  {{"name", frame.name}, {"file", frame.file}, {"line", frame.line}});
            }
          });
      size_t index = 0;
      for (const uint64_t frame : frames) {
        const json& sources = names[index];
        all[std::to_string(frame)] = {
            {"path", file->path},
            {"offset", offsets[index]},
            {"address", elf ? elf->address_of(offsets[index]).value_or(0) : 0},
            {"sources", sources}};
        ++index;
      }
    }
    return all;
  }

 private:
  std::map<std::tuple<uint32_t, bool, std::vector<uint64_t>>, int> counts_;
  std::map<uint32_t, std::set<uint64_t>> by_file_;
};

Result<> sample(uint32_t pid, uint32_t rate) {
  auto symbolizer = TRY(symbolize::NativeSymbolizer::create(std::make_shared<sandbox::Sandbox>()));
  const sampler::Options options{.pids = {pid}, .rate = rate};
  const auto broker = TRY(sampler::PerfBroker::start(options));
  auto sampler =
      TRY(sampler::Sampler::create(options, std::make_shared<sandbox::Sandbox>(), broker));
  TRY(sampler->start());
  std::cout << "ready\n" << std::flush;
  AddressLog log;
  std::array<pollfd, 2> events = {{{STDIN_FILENO, POLLIN, 0}, {sampler->wake_fd(), POLLIN, 0}}};
  while (poll(events.data(), events.size(), -1) > 0 && events[0].revents == 0) sampler->drain(log);
  sampler->stop();
  while (!sampler->drain(log)) continue;
  std::cout << json{{"stacks", log.stacks()},
                    {"frames", log.frames(sampler->stores().files, *symbolizer)},
                    {"late", sampler->late_samples()}};
  return {};
}

}  // namespace
}  // namespace wick

int main(int argc, char** argv) try {
  const auto pid = wick::parse_integer<uint32_t>(argc == 3 ? argv[1] : "");
  const auto rate = wick::parse_integer<uint32_t>(argc == 3 ? argv[2] : "");
  if (!pid || !rate) throw std::runtime_error("usage: sample_addresses PID RATE");
  const auto done = wick::sample(*pid, *rate);
  if (!done) throw std::runtime_error(done.error().message);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
