// wick serve: the HTTP API and the web explorer.

#include <poll.h>
#include <sys/random.h>

#include <algorithm>
#include <array>

#include "base/files.hpp"
#include "base/log.hpp"
#include "base/stop_signals.hpp"
#include "base/text.hpp"
#include "cli/api_routes.hpp"
#include "formats/profile_file.hpp"
#include "http/listener.hpp"

namespace wick::cli {
namespace {

constexpr size_t max_api_token_bytes = 4096;

struct ClientTable {
  std::string name;
  std::string token;
  std::string token_file;
  std::vector<std::string> projects;
};

Result<serve::Client> client_of(const ClientTable& table) {
  if (table.token.empty() == table.token_file.empty() || table.projects.empty()) {
    return fail(ErrorKind::Invalid,
                "[client.{}] needs a token or a token-file, and its projects; [\"*\"] is all",
                table.name);
  }
  std::string token = table.token;
  if (token.empty()) {
    const auto text = read_file(table.token_file, max_api_token_bytes);
    if (!text) return fail(ErrorKind::Invalid, "[client.{}]: {}", table.name, text.error().message);
    token = *text;
  }
  serve::Client client{std::string(trim(token)),
                       serve::Projects(table.projects.begin(), table.projects.end())};
  if (client.projects->contains("")) {
    return fail(ErrorKind::Invalid, "[client.{}] has a project with no name", table.name);
  }
  if (client.projects->contains("*")) client.projects.reset();
  return client;
}

Result<std::string> make_up_token() {
  std::array<uint8_t, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) return fail_errno("cannot make up a token");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

class Serve : public Command {
 public:
  void declare(Settings& settings) override {
    settings.text("listen", listen_, "Where to listen; port 0 takes a free one")
        .shown_as("ADDRESS:PORT");
    settings.list("api-token", tokens_, "A bearer token for all projects; as a flag it shows in ps")
        .shown_as("TEXT")
        .secret();
    settings.tables("client", [this](std::string_view name, Settings& table) {
      ClientTable& client = clients_.emplace_back(ClientTable{std::string(name)});
      table.text("token", client.token, "Its bearer token").secret();
      table.text("token-file", client.token_file, "Read the token here");
      table.list("projects", client.projects, "What it may read");
    });
    settings.boolean("auth", auth_,
                     "Demand a token beyond loopback, or if the source is not open to all");
    settings.list("allow-host", hosts_, "A name by which this server may be called")
        .shown_as("NAME");
    settings.integer("max-connections", max_connections_, 1, 10'000, "Connections open at once");
    settings.integer("max-queries", max_queries_, 1, 1000, "Queries at work at once");
    source_.declare(settings);
  }

  Result<int> run(const Settings& settings) override {
    http::Address address = TRY(http::Address::parse(listen_));
    serve::RouterOptions options = TRY(router_options(address));
    const Backend backend = TRY(source_.open(settings));
    if (source_.file() == "-") {
      return fail(ErrorKind::Invalid,
                  "--file is read for each request, so it cannot be standard input");
    }
    if (backend.source->is_file()) TRY(formats::read_profile_file(source_.file()));

    std::string made_up;
    if (auth_ && options.clients.empty() && TRY(source_.is_restricted())) {
      made_up = TRY(make_up_token());
      options.clients.push_back({made_up});
      options.needs_no_token = [this](uid_t user) { return source_.is_readable_by(user); };
    }

    const auto signals = TRY(StopSignals::block());
    serve::Router router(std::move(options), api_routes(backend));
    const auto server = TRY(http::Server::start(TRY(address.listen()), max_connections_,
                                                std::bind_front(&serve::Router::answer, &router)));
    if (made_up.empty()) {
      log::info("serving {} on http://{}", backend.source->kind(), address.text());
    } else {
      // At every log level, since some callers can ask nothing without it.
      fmt::print(stderr,
                 "wick: serving {0} on http://{1}/#token={2}\n"
                 "wick: not every user here may read that, so open this link, or send "
                 "\"Authorization: Bearer {2}\". The token lasts until wick serve ends; "
                 "--api-token sets your own.\n",
                 backend.source->kind(), address.text(), made_up);
    }
    for (pollfd stop{signals.fd(), POLLIN, 0}; !signals.take();) poll(&stop, 1, -1);
    router.close();
    return 0;
  }

  std::string_view examples() const override {
    return R"(wick serve --server http://pyroscope:4040   # then open the link that it prints
              curl 'http://127.0.0.1:4041/api/v1/profile?service=my-api&time_range=1h')";
  }

 private:
  Result<serve::RouterOptions> router_options(const http::Address& address) const {
    serve::RouterOptions options{.max_queries = max_queries_};
    for (const std::string& token : tokens_) options.clients.push_back({std::string(trim(token))});
    for (const ClientTable& table : clients_) options.clients.push_back(TRY(client_of(table)));
    for (const serve::Client& client : options.clients) {
      if (client.token.empty() ||
          std::ranges::count(options.clients, client.token, &serve::Client::token) > 1) {
        return fail(ErrorKind::Invalid, "an API token is empty, or is given twice");
      }
    }
    for (const std::string& host : hosts_) options.hosts.insert(http::host_of(host));
    if (address.is_loopback()) return options;
    if (options.clients.empty() && auth_) {
      return fail(ErrorKind::Invalid,
                  "{} is open to other hosts, so it needs --api-token or a [client.NAME] table; "
                  "--no-auth serves without",
                  address.text());
    }
    // A page that borrows a name has no token to send.
    options.any_host = !options.clients.empty() && hosts_.empty();
    return options;
  }

  SourceFlags source_;
  std::string listen_ = "127.0.0.1:4041";
  std::vector<std::string> tokens_;
  std::deque<ClientTable> clients_;
  std::vector<std::string> hosts_;
  bool auth_ = true;
  unsigned max_connections_ = 256;
  size_t max_queries_ = serve::RouterOptions().max_queries;
};

}  // namespace

std::unique_ptr<Command> make_serve() {
  return std::make_unique<Serve>();
}

}  // namespace wick::cli
