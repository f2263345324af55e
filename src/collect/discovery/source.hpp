// Where a program's source code is, for Grafana's links. Any thread. Whatever goes in, no user
// name, password or query of a URL comes out.
#pragma once

#include <string>
#include <string_view>

namespace wick::discovery {

// Either may be empty.
struct Source {
  std::string repository;  // "https://github.com/acme/shop"
  std::string git_ref;

  bool operator==(const Source&) const = default;
};

// From an address in any of Git's spellings, and a commit or tag.
Source source_at(std::string_view address, std::string_view revision);

// From Go's build information. `revision` is a commit, or else the module's version.
Source source_of_module(std::string_view module, std::string_view revision);

// An image's labels may be those of its base, or about another program in it, so they count only
// where they do not contradict the program's own.
Source likeliest_source(const Source& of_program, const Source& of_image);

}  // namespace wick::discovery
