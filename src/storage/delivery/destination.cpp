#include "delivery/destination.hpp"

#include <strings.h>
#include <zlib.h>

#include "base/text.hpp"

namespace wick::delivery {
namespace {

constexpr std::string_view user_mark = " user=";

std::string tenant_mark(const pyroscope::ServerOptions& server) {
  if (!server.tenant.empty()) return " tenant=" + server.tenant;
  const std::string tenant_header = "X-Scope-OrgID:";
  for (const std::string& header : server.headers) {
    if (strncasecmp(header.c_str(), tenant_header.c_str(), tenant_header.size()) != 0) continue;
    // A header's value is never shown or stored.
    const std::string_view value = trim(std::string_view(header).substr(tenant_header.size()));
    return fmt::format(" header={:08x}",
                       crc32_z(0, reinterpret_cast<const Bytef*>(value.data()), value.size()));
  }
  // A gateway then picks the tenant by the user. One with no password is a token.
  const bool has_password = !server.password.empty() || !server.password_file.empty();
  return has_password ? std::string(user_mark) + printable(server.user) : "";
}

}  // namespace

Result<Destination> Destination::open(const pyroscope::ServerOptions& server,
                                      pyroscope::Protocol protocol, Backoff backoff) {
  const pyroscope::ServerOptions valid = TRY(pyroscope::validate(server));
  return Destination{valid.url + tenant_mark(valid), TRY(pyroscope::Connection::open(valid)),
                     protocol, backoff};
}

bool only_adds_user(std::string_view earlier, std::string_view name) {
  return name.starts_with(earlier) && name.substr(earlier.size()).starts_with(user_mark);
}

}  // namespace wick::delivery
