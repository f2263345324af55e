// wick run: becomes a command, with the flags that make its JIT's frames readable.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "cli/command.hpp"

namespace wick::cli {
namespace {

struct JitFlag {
  const char* variable;
  std::string_view on;
  std::string_view off;  // a user who has said this is not overruled
};

constexpr std::array jit_flags = {
    JitFlag{"NODE_OPTIONS", "--perf-basic-prof-only-functions",
            "--no-perf-basic-prof-only-functions"},
    JitFlag{"NODE_OPTIONS", "--interpreted-frames-native-stack",
            "--no-interpreted-frames-native-stack"},
    JitFlag{"JAVA_TOOL_OPTIONS", "-XX:+PreserveFramePointer", "-XX:-PreserveFramePointer"},
};

// Split as the runtimes do. Node.js has only double quotes, and escapes within them. V8 takes an
// underscore for a dash.
std::vector<std::string> option_words(std::string_view options, bool is_node) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t i = 0; i < options.size(); ++i) {
    const char letter = options[i];
    if (is_node && quote != 0 && letter == '\\') {
      words.back() += options.substr(++i, 1);
    } else if (quote != 0 ? letter == quote : letter == '"' || (letter == '\'' && !is_node)) {
      quote = quote != 0 ? '\0' : letter;
    } else if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      words.emplace_back();
    } else {
      words.back() += is_node && letter == '_' ? '-' : letter;
    }
  }
  return words;
}

Result<> add_jit_flag(const JitFlag& flag) {
  const char* given = std::getenv(flag.variable);
  std::string options = given != nullptr ? given : "";
  const auto is_it = [&](const std::string& word) { return word == flag.on || word == flag.off; };
  if (std::ranges::any_of(option_words(options, flag.on.starts_with("--")), is_it)) return {};
  if (!options.empty()) options += ' ';
  options += flag.on;
  if (setenv(flag.variable, options.c_str(), 1) != 0) {
    return fail_errno("cannot set {}", flag.variable);
  }
  return {};
}

class Run : public Command {
 public:
  void declare(Settings& settings) override {
    settings.trailing(command_,
                      "Run this in Wick's place, with flags added to NODE_OPTIONS and "
                      "JAVA_TOOL_OPTIONS");
  }

  Result<int> run(const Settings& /*settings*/) override {
    if (command_.empty()) return fail(ErrorKind::Invalid, "give a command: wick run -- CMD");
    for (const JitFlag& flag : jit_flags) TRY(add_jit_flag(flag));
    std::vector<char*> arguments(command_.size() + 1);
    std::ranges::transform(command_, arguments.begin(), [](auto& word) { return word.data(); });
    execvp(arguments[0], arguments.data());
    Error error = fail_errno("cannot run {}", command_.front()).value();
    error.kind = ErrorKind::Invalid;
    return Failure(std::move(error));
  }

  std::string_view examples() const override {
    return "  wick run -- node server.js\n"
           "  wick run -- java -jar shop.jar\n";
  }

 private:
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Command> make_run() {
  return std::make_unique<Run>();
}

}  // namespace wick::cli
