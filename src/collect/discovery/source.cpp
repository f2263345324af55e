#include "discovery/source.hpp"

#include <fmt/core.h>
#include <re2/re2.h>
#include <strings.h>

namespace wick::discovery {
namespace {

constexpr size_t max_repository_bytes = 255;

// What does not have one of these forms is dropped whole, since any part might be a secret.
std::string web_address(std::string_view address) {
  static const RE2 url(R"((?:git\+)?(https?|ssh|git)://(?:[^/?#]*@)?([\w.-]+)(:\d+)?)"
                       R"(/([\w.~%/-]+?)(?:\.git)?/*(?:[?#][^@]*)?)");
  static const RE2 for_scp(R"([\w.-]+@([\w.-]+):/?([\w.~/-]+?)(?:\.git)?/*)");
  const std::string text(address);
  std::string scheme;
  std::string host;
  std::string port;
  std::string path;
  if (!RE2::FullMatch(text, url, &scheme, &host, &port, &path) &&
      !RE2::FullMatch(text, for_scp, &host, &path)) {
    return {};
  }
  const std::string found = scheme.starts_with("http")
                                ? fmt::format("{}://{}{}/{}", scheme, host, port, path)
                                : fmt::format("https://{}/{}", host, path);
  return found.size() <= max_repository_bytes ? found : "";
}

}  // namespace

Source source_at(std::string_view address, std::string_view revision) {
  // Builds leave words such as "unknown" there, and a branch would soon show other code.
  static const RE2 commit_or_tag(R"([0-9a-f]{7,64}|[\w./+-]{0,63}\d[\w./+-]{0,63})");
  const std::string ref(revision);
  return {web_address(address), RE2::FullMatch(ref, commit_or_tag) ? ref : ""};
}

Source source_of_module(std::string_view module, std::string_view revision) {
  // On any other host, only that host knows where a module's repository is. GitLab's groups nest.
  static const RE2 hosted(R"(((?:github\.com|bitbucket\.org|codeberg\.org)/[^/]+/[^/]+))"
                          R"((?:/(.*?))??(?:/v\d+)?)");
  static const RE2 pseudo_version(R"(v.*[.-]\d{14}-([0-9a-f]{12}))");
  std::string repository;
  std::string folder;
  RE2::FullMatch(std::string(module), hosted, &repository, &folder);
  // After the plus comes "dirty" or "incompatible".
  const std::string version(revision.substr(0, revision.find('+')));
  std::string ref = version;
  if (!RE2::FullMatch(version, pseudo_version, &ref) && ref.starts_with('v') && !folder.empty())
    ref = fmt::format("{}/{}", folder, version);
  return source_at("https://" + repository, ref);
}

Source likeliest_source(const Source& of_program, const Source& of_image) {
  const auto& [repository, ref] = of_program;
  if (ref.empty()) {
    const bool agrees =
        repository.empty() || strcasecmp(repository.c_str(), of_image.repository.c_str()) == 0;
    return agrees ? of_image : of_program;
  }
  // The image also knows of a fork, and of a module with a name of its own. It may abbreviate.
  const bool is_same_commit = !of_image.git_ref.empty() && (ref.starts_with(of_image.git_ref) ||
                                                            of_image.git_ref.starts_with(ref));
  return {is_same_commit && !of_image.repository.empty() ? of_image.repository : repository, ref};
}

}  // namespace wick::discovery
