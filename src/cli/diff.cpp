// wick diff: what grew and what shrank.

#include "cli/output.hpp"
#include "cli/query_command.hpp"
#include "render/json.hpp"
#include "render/text_diff.hpp"

namespace wick::cli {
namespace {

class DiffCommand : public QueryCommand {
 public:
  std::string_view examples() const override {
    return R"(wick diff my-api --time-range 1h
              wick diff my-api --last-deploy --by cores
              wick diff my-api --base version=1.4.1 --new version=1.4.2
              wick diff my-api --base 09:00..10:00 --new 13:00..13:30
              wick diff --base before.pb.gz --new after.pb.gz)";
  }

 private:
  void declare_own(Settings& settings) override {
    flags.declare_sides(settings);
    flags.declare_stacks(settings);
    flags.declare_graph(settings);
  }

  query::Answer<int> answer(const query::Gate& gate, const query::Request& request) override {
    const query::Diff diff = ASK(compare(gate, request, json));
    const size_t top = flags.report_options().top;
    TRY(print(json ? render::json_diff(diff, top) : render::text_diff(diff, top, terminal())));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_diff() {
  return std::make_unique<DiffCommand>();
}

}  // namespace wick::cli
