#include "http/authorities.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <initializer_list>

namespace wick::http {
namespace {

std::string first_place(const char* variable, std::initializer_list<const char*> usual) {
  const char* given = std::getenv(variable);
  if (given != nullptr && *given != '\0') return given;
  for (const char* path : usual) {
    if (faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0) return path;
  }
  return {};
}

}  // namespace

Authorities host_authorities() {
  const auto bundles = {
      "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Alpine and Arch
      "/etc/pki/tls/certs/ca-bundle.crt",                   // RHEL and Amazon Linux
      "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora
      "/etc/ssl/ca-bundle.pem",                             // SUSE
      "/etc/ssl/cert.pem",                                  // Alpine's smallest images
  };
  return {first_place("SSL_CERT_FILE", bundles), first_place("SSL_CERT_DIR", {"/etc/ssl/certs"})};
}

}  // namespace wick::http
