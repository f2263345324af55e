// wick agent: samples continuously, keeps history and pushes it.

#include "base/log.hpp"
#include "cli/command.hpp"
#include "cli/sampling_flags.hpp"
#include "cli/server_flags.hpp"

namespace wick::cli {
namespace {

using namespace std::chrono_literals;

// Well inside the 10 s that container runtimes allow between SIGTERM and SIGKILL.
constexpr Duration last_push_grace = 5s;

class Agent : public Command {
 public:
  void declare(Settings& settings) override {
    sampling_.declare(settings);
    settings.duration("interval", interval_, 100ms, 10min, "The length of a window");
    delivery_.declare(settings);
  }

  Result<int> run(const Settings& settings) override {
    agent::SessionOptions options = TRY(sampling_.options(settings));
    options.interval = interval_;
    const delivery::DeliveryOptions destination = delivery_.options();
    if (destination.server) TRY(pyroscope::validate(*destination.server));

    agent::Session session = TRY(agent::Session::prepare(options));
    const auto delivery = TRY(delivery::Delivery::start(destination));
    log::info("sampling at {} Hz in windows of {}, with history in {}{}", options.sampler.rate,
              format_duration(interval_), destination.state_dir,
              destination.server ? "" : " and no server");
    TRY(session.run([&delivery](const Window& window) { delivery->submit(window); }));
    delivery->finish(last_push_grace);
    return session.wait_for_command();
  }

  std::string_view examples() const override {
    return "  sudo wick agent --server http://localhost:4040\n"
           "  sudo wick agent --cgroup /system.slice/nginx.service --label project=shop\n";
  }

 private:
  SamplingFlags sampling_{19};
  DeliveryFlags delivery_;
  Duration interval_ = 15s;
};

}  // namespace

std::unique_ptr<Command> make_agent() {
  return std::make_unique<Agent>();
}

}  // namespace wick::cli
