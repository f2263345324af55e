// Where the certificates are that a TLS server is checked against. Any thread.
#pragma once

#include <string>

namespace wick::http {

// Either may be empty, for none.
struct Authorities {
  std::string file;
  std::string folders;  // of certificates named by their hash, separated by colons
};

// SSL_CERT_FILE and SSL_CERT_DIR, and for each that is unset, the distribution's own.
Authorities host_authorities();

}  // namespace wick::http
