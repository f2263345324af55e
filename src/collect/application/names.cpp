#include "application/names.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "profile/own_code.hpp"

namespace wick::application {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr size_t least_date_digits = 6;
constexpr size_t least_commit_digits = 7;
constexpr size_t max_package_bytes = 200;

constexpr std::string_view generic_names =
    "__main__ App Application Main Server app application asgi index main quarkus-run run serve "
    "server service start wsgi www";
constexpr std::string_view usual_folders =
    "apps backend bin blue build classes code current data dist green home html latest lib libs "
    "publish "
    "live local mnt opt out quarkus-app root share source src srv standalone target tmp usr var "
    "workspace";
constexpr std::string_view folders_of_releases = "builds deploys deployments releases versions";
constexpr std::string_view words_for_a_release = "build deploy r rel release rev v version";

size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of(decimal_digits), text.size());
}

bool starts_a_release(std::string_view text) {
  const std::string_view word = text.substr(0, text.find_first_of("-_."));
  if (word.size() >= least_commit_digits && word.find_first_of(decimal_digits) != word.npos &&
      word.find_first_not_of("0123456789abcdef") == word.npos) {
    return true;
  }
  const bool has_v = text.starts_with('v');
  if (has_v) text.remove_prefix(1);
  const size_t digits = leading_digits(text);
  if (digits == 0) return false;
  const std::string_view rest = text.substr(digits);
  const bool goes_on = !rest.empty() && leading_digits(rest.substr(1)) > 0;
  return digits >= least_date_digits || (has_v && rest.empty()) ||
         (goes_on && (rest.front() == '.' || (digits == 4 && rest.front() == '-')));
}

bool is_one_release(std::string_view folder) {
  const size_t end = folder.find_first_of("-_.0123456789");
  if (end == 0 || starts_a_release(folder)) return true;
  const std::string_view word = folder.substr(0, end);
  // "release-a" is one, but "deploy-bot" is an application.
  return is_among(word, words_for_a_release) &&
         (word == "release" || folder.find_first_of(decimal_digits) <= word.size() + 1);
}

}  // namespace

bool is_among(std::string_view word, std::string_view list) {
  for (size_t at = 0; at < list.size();) {
    const size_t end = std::min(list.find(' ', at), list.size());
    if (list.substr(at, end - at) == word) return true;
    at = end + 1;
  }
  return false;
}

std::string_view folder_of(std::string_view path) {
  const size_t slash = path.rfind('/');
  return slash == path.npos ? "." : path.substr(0, std::max<size_t>(slash, 1));
}

std::string_view without_release(std::string_view name) {
  for (size_t at = 1; (at = name.find_first_of("-_", at)) != name.npos; ++at) {
    if (starts_a_release(name.substr(at + 1))) return name.substr(0, at);
  }
  return name;
}

bool is_generic(std::string_view name) {
  return name.empty() || is_among(name, generic_names);
}

std::string telling_folder(std::string_view path) {
  const auto folders = split(path, '/');
  for (size_t i = folders.size(); i-- > 0;) {
    const std::string_view name = without_release(folders[i]);
    const bool is_release =
        is_one_release(folders[i]) || (i > 0 && is_among(folders[i - 1], folders_of_releases));
    if (!is_release && !is_generic(name) && !is_among(name, usual_folders) &&
        !is_among(name, folders_of_releases)) {
      return std::string(name);
    }
  }
  return {};
}

bool is_launcher(std::string_view path) {
  const std::string_view file = base_name(path);
  return is_among(file.substr(0, file.find_first_of("0123456789")),
                  "dotnet java node nodejs perl python ruby");
}

std::string own_code_value(const std::set<std::string>& names) {
  const auto is_allowed = [](uint8_t c) { return std::isgraph(c) != 0 && c != ','; };
  std::string value;
  size_t count = 0;
  for (const std::string& name : names) {
    if (name.empty() || name.size() > max_package_bytes || !std::ranges::all_of(name, is_allowed))
      continue;
    if (count++ == max_own_code_names) break;
    value.append(value.empty() ? "" : ",").append(name);
  }
  return value;
}

}  // namespace wick::application
