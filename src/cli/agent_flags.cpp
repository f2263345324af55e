#include "cli/agent_flags.hpp"

namespace wick::cli {

void AgentFlags::declare(Settings& settings) {
  using namespace std::chrono_literals;
  sampling_.declare(settings);
  settings.duration("interval", interval_, 100ms, 10min, "The length of a window");
  settings.integer("max-series", max_series_, 8, 1'000'000,
                   "How many label sets may be in use within an hour");
  delivery_.declare(settings);
  const auto set_metrics = [this](std::string_view text) -> Result<> {
    if (text.empty()) return {};
    const auto address = http::Address::parse(text);
    if (!address) {
      return fail(ErrorKind::Invalid, "\"{}\" is not an address such as 127.0.0.1:9464", text);
    }
    metrics_ = *address;
    return {};
  };
  settings.custom("metrics-listen", set_metrics, "Serve /metrics, /healthz and /livez here")
      .shown_as("ADDRESS:PORT");
}

Result<agent::DaemonOptions> AgentFlags::options(const Settings& settings) const {
  agent::DaemonOptions options{TRY(sampling_.options(settings)), delivery_.options(), metrics_};
  options.session.interval = interval_;
  options.session.discovery.max_series = max_series_;
  options.session.debuginfod.cache_dir = options.delivery.state_dir + "/debuginfo";
  options.session.sampler.state_dir = options.delivery.state_dir;
  options.session.reloads = true;
  if (options.delivery.server) TRY(pyroscope::validate(*options.delivery.server));
  return options;
}

}  // namespace wick::cli
