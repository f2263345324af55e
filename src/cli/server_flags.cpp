#include "cli/server_flags.hpp"

namespace wick::cli {

void declare_server_flags(Settings& settings, pyroscope::ServerOptions& server) {
  const auto plain = [&](const char* name, std::string& target, const char* value,
                         const char* help) -> Setting& {
    return settings.text(name, target, help).shown_as(value);
  };
  // A URL is a secret too, since it may hold a password.
  plain("server", server.url, "URL", "Pyroscope, with any path prefix").secret();
  plain("tenant", server.tenant, "ID", "The tenant, sent as X-Scope-OrgID");
  plain("user", server.user, "NAME", "The user for basic authentication");
  plain("password", server.password, "TEXT", "That user's password; as a flag it shows in ps")
      .secret();
  plain("password-file", server.password_file, "FILE", "Read the password here at each use");
  plain("token", server.token, "TEXT", "A bearer token; as a flag it shows in ps").secret();
  plain("token-file", server.token_file, "FILE", "Read the token here at each use");
  settings.list("header", server.headers, "An extra header for the server")
      .shown_as("'NAME: VALUE'")
      .secret();
  plain("ca-file", server.ca_file, "FILE", "Trust these authorities instead of the system's");
  plain("cert-file", server.cert_file, "FILE", "A client certificate, in PEM");
  plain("key-file", server.key_file, "FILE", "Its private key, if that is in another file");
  plain("proxy", server.proxy, "URL", "An HTTP proxy, in place of http_proxy and https_proxy")
      .secret();
  settings.duration("server-timeout", server.timeout, std::chrono::milliseconds(1),
                    std::chrono::hours(1), "How long one request may take");
}

void DeliveryFlags::declare_sending(Settings& settings) {
  using pyroscope::Protocol;
  declare_server_flags(settings, server_);
  settings.choice("protocol", options_.protocol,
                  {{"push", Protocol::Push}, {"ingest", Protocol::Ingest}},
                  "pprof over the Connect API, or folded stacks to /ingest");
  settings
      .list("push-label", options_.pushed_labels,
            "Also push this label of samples, such as thread or one of a Go program's keys")
      .shown_as("KEY");
  settings.text("state-dir", options_.state_dir, "Where history is kept").shown_as("DIR");
}

void DeliveryFlags::declare(Settings& settings) {
  declare_sending(settings);
  settings.boolean("move-backlog", options_.moves_backlog,
                   "Send this server what still waits for another server or tenant");
  settings.bytes("history-size", options_.history.max_bytes, 64 << 10, uint64_t{1} << 40,
                 "The most disk that history takes");
  settings.duration("history-age", options_.history.max_age, std::chrono::seconds(1),
                    std::chrono::days(365), "How long history keeps a window");
}

delivery::DeliveryOptions DeliveryFlags::options() const {
  delivery::DeliveryOptions options = options_;
  if (!server_.url.empty()) options.server = server_;
  return options;
}

}  // namespace wick::cli
