// Where a program's source is, from addresses and build information as people really have them.
#include "discovery/source.hpp"

#include "support/catch.hpp"

namespace wick::test {
namespace {

using discovery::Source;

const std::string shop = "https://github.com/acme/shop";
const std::string commit = "9f3c2ab41d7e80556c1b2a3948576a0bcdef1234";

std::string repository_at(const std::string& address) {
  return discovery::source_at(address, "").repository;
}

}  // namespace

TEST_CASE("every spelling of a repository gives its web address, without credentials") {
  for (const std::string& address :
       {shop, shop + ".git", shop + "/", "git+" + shop + ".git#main", shop + "?token=secret",
        std::string("https://secret@github.com/acme/shop"),
        std::string("https://ci:se@cr:et@github.com/acme/shop.git"),
        "https://oauth2:" + std::string(2000, 's') + "@github.com/acme/shop",
        std::string("git@github.com:acme/shop.git"),
        std::string("ssh://git@github.com:22/acme/shop")}) {
    CHECK(repository_at(address) == shop);
  }
  CHECK(repository_at("http://ci:secret@git.lan:8080/a/b/c.git") == "http://git.lan:8080/a/b/c");
}

TEST_CASE("an address in which a secret could pass for a host or a path is dropped") {
  for (const char* address :
       {"https://ci:12/secret@github.com/acme/shop", "https://ci:12/se?cret@github.com/acme/shop",
        "https://ci:se#cret@github.com/acme/shop", "https://oauth2:secret", "https://secret",
        "ci:secret@github.com:acme/shop", "javascript://a/b", "/home/ann/shop", "unknown", ""}) {
    CHECK(repository_at(address).empty());
  }
}

TEST_CASE("only a commit or a release is a ref") {
  for (const std::string& ref : {commit, std::string("abcdeff"), std::string("cart/v1.2.3")})
    CHECK(discovery::source_at("", ref).git_ref == ref);
  for (const char* ref : {"unknown", "main", "${GIT_SHA1}", "https://ci:1@a/b"})
    CHECK(discovery::source_at("", ref).git_ref.empty());
}

TEST_CASE("a Go module gives its repository only where its path does") {
  using discovery::source_of_module;
  CHECK(source_of_module("github.com/acme/shop", commit) == Source{shop, commit});
  CHECK(source_of_module("github.com/acme/shop/cart/v2", commit) == Source{shop, commit});
  CHECK(source_of_module("github.com/acme/shop", "(devel)") == Source{shop, ""});
  CHECK(source_of_module("github.com/acme/shop/v2", "v2.1.0") == Source{shop, "v2.1.0"});
  CHECK(source_of_module("github.com/acme/shop", "v3.0.0+incompatible").git_ref == "v3.0.0");
  CHECK(source_of_module("github.com/acme/shop/cart/v2", "v2.1.0").git_ref == "cart/v2.1.0");
  CHECK(source_of_module("github.com/acme/shop", "v1.2.1-0.20260101120000-9f3c2ab41d7e").git_ref ==
        "9f3c2ab41d7e");
  CHECK(source_of_module("go.acme.com/shop", commit) == Source{"", commit});
  CHECK(source_of_module("", "") == Source());
}

TEST_CASE("an image's labels count unless the program contradicts them") {
  using discovery::likeliest_source;
  const Source base{"https://github.com/distro/images", "1234567"};
  CHECK(likeliest_source({}, base) == base);
  CHECK(likeliest_source({shop, commit}, base) == Source{shop, commit});
  CHECK(likeliest_source({"", commit}, base) == Source{"", commit});
  CHECK(likeliest_source({shop, ""}, base) == Source{shop, ""});
  CHECK(likeliest_source({shop, ""}, {shop, commit}) == Source{shop, commit});
  const std::string fork = "https://github.com/ann/shop";
  CHECK(likeliest_source({shop, commit}, {fork, "9f3c2ab"}) == Source{fork, commit});
}

}  // namespace wick::test
