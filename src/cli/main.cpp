#include <csignal>

#include "cli/program.hpp"

namespace {

// Makes the write that raised the signal fail with an error instead. A handler, unlike SIG_IGN,
// is not inherited by the programs that Wick starts.
void survive(int signal) {
  struct sigaction action{};
  if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) return;
  action.sa_handler = [](int) {};
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  survive(SIGPIPE);
  survive(SIGXFSZ);
  return wick::cli::run_program({argv + (argc > 0 ? 1 : 0), argv + argc});
}
