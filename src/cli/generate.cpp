// wick generate: what is installed beside the program.

#include "cli/command.hpp"
#include "cli/completions.hpp"
#include "cli/manual.hpp"
#include "cli/output.hpp"
#include "cli/sample_config.hpp"

namespace wick::cli {
namespace {

class Generate : public Command {
 public:
  void declare(Settings& settings) override {
    settings
        .choice("WHAT", write_,
                {{"bash", bash_completions},
                 {"zsh", zsh_completions},
                 {"fish", fish_completions},
                 {"man", manual_page},
                 {"config", sample_config}},
                "bash, zsh, fish, man or config")
        .kind = Setting::Kind::Positional;
  }

  Result<int> run(const Settings& /*settings*/) override {
    if (write_ == nullptr) {
      return fail(ErrorKind::Invalid, "say what to generate: bash, zsh, fish, man or config");
    }
    TRY(print(write_()));
    return 0;
  }

  std::string_view examples() const override {
    return "  source <(wick generate bash)\n"
           "  wick generate man | man -l -\n";
  }

 private:
  std::string (*write_)() = nullptr;
};

}  // namespace

std::unique_ptr<Command> make_generate() {
  return std::make_unique<Generate>();
}

}  // namespace wick::cli
