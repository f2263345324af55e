// Times finding the name and version of a running process's application.
// usage: application_cost python|node|jvm PID
#include <fmt/format.h>

#include "application/applications.hpp"

int main(int count, char** arguments) {
  using namespace wick;
  const auto pid = count == 3 ? parse_integer<uint32_t>(arguments[2]) : std::nullopt;
  if (!pid) return 2;
  const auto executable = sandbox::handle_through_proc(*pid, "exe").and_then([](const Fd& handle) {
    return sandbox::cached_status(handle.get());
  });
  const auto helpers = std::make_shared<sandbox::Sandbox>();
  if (!executable || !helpers->prepare()) return 1;
  const application::Host host{arguments[1], *pid, *pid, executable->identity.size,
                               static_cast<uint64_t>(executable->identity.modified_ns)};
  sandbox::Reader reader(helpers);
  const auto time = [&](const char* what, application::Applications& applications) {
    const SteadyTime began = steady_now();
    const application::Program program = applications.find(host);
    const std::chrono::duration<double, std::milli> taken = steady_now() - began;
    fmt::print("{:8.3f} ms {}: {} {} {}, with {} KiB in helpers\n", taken.count(), what,
               program.name, program.version.value_or(""), program.own_code,
               helpers->heap_bytes() >> 10);
  };
  for (const char* what : {"the first reading", "a later reading"}) {
    application::Applications applications(reader, "");
    time(what, applications);
    time("a known process", applications);
  }
  return 0;
}
