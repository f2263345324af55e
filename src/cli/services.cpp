// wick services: what has samples in a range.

#include "cli/output.hpp"
#include "cli/query_command.hpp"
#include "render/json.hpp"
#include "render/text_lists.hpp"

namespace wick::cli {
namespace {

class ServicesCommand : public QueryCommand {
 public:
  std::string_view examples() const override {
    return R"(wick services
              wick services --project shop --time-range 24h --json)";
  }

 private:
  void declare_own(Settings& /*settings*/) override {}

  Result<int> answer(const query::Gate& gate, const query::Request& request) override {
    const auto services = TRY(query::list_services(gate.source(), TRY(gate.admit(request))));
    log_warnings(services.metadata.warnings);
    TRY(print(json ? render::json_services(services)
                   : render::text_services(services, terminal())));
    return 0;
  }
};

}  // namespace

std::unique_ptr<Command> make_services() {
  return std::make_unique<ServicesCommand>();
}

}  // namespace wick::cli
