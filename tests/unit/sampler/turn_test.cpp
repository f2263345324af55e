#include "sampler/turn.hpp"

#include "support/catch.hpp"

namespace wick::sampler {
namespace {

class NoSink : public Sink {
  void on_process(const ProcessInfo& /*process*/) override {}
  void on_runtime(const wick_process_key& /*key*/, const HostedProgram& /*hosted*/) override {}
  void on_sample(const RawSample& /*sample*/) override {}
};

}  // namespace

TEST_CASE("the steps that a step adds run in order, before those that were waiting") {
  NoSink sink;
  Turn turn(sink);
  std::string order;
  turn.then([&] {
    turn.then([&] { order += 'b'; });
    turn.after_catching_up([&] { order += 'c'; });
    order += 'a';
  });
  turn.then([&] { order += 'd'; });
  CHECK(order.empty());
  while (const auto step = turn.next()) {
    if (step->catches_up) order += '|';
    step->run();
  }
  CHECK(order == "ab|cd");
}

}  // namespace wick::sampler
