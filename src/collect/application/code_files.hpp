// The files that one process may read, as an opener sees them. Anyone can name any file on a
// command line, and must not learn about one that they cannot read, so such a file is missing here.
// A folder of over 8,192 names counts as empty. One job visits at most 8,192 folders and digests
// 16,384 files, and the opener remembers as many digests.
#pragma once

#include <sys/stat.h>

#include <set>

#include "application/credentials.hpp"
#include "application/digest.hpp"
#include "base/lru.hpp"

namespace wick::application {

struct CodeFile {
  std::string path;  // from the process's root; empty if it is missing
  sandbox::CachedStatus status;

  explicit operator bool() const { return !path.empty(); }
  bool is_folder() const { return S_ISDIR(status.mode); }
  std::string_view name() const { return base_name(path); }
};

class CodeFiles {
 public:
  // The job's handles are the process's root and working folder.
  CodeFiles(sandbox::Opener& opener, const Credentials& credentials, std::string first_folder);

  // The result's path has no symbolic links. A relative path starts at the working folder, or else
  // at the first one.
  CodeFile find(std::string_view path);
  CodeFile find(const CodeFile& folder, std::string_view path);

  // Regular files and folders in the order of their names, without hidden ones. Their paths keep
  // the names of links. Of the files, only those with one of `endings` are given.
  std::vector<CodeFile> list(const CodeFile& folder, std::string_view endings);
  // Whether this job has not asked that about the folder before, as it would in a loop of links.
  bool is_first_visit(const CodeFile& folder);

  // Notes that the version depends on the file.
  void use(const CodeFile& file);
  // Uses it too. Null if it cannot be read. Good until the next call.
  const Digest* digest(const CodeFile& file, Language language);

  // What `function` makes of a file in the parser. An empty value if that cannot be read.
  template <auto function, typename... Arguments>
  auto parse(const CodeFile& file, const Arguments&... arguments) {
    return try_parse<function>(file, arguments...)
        .value_or(typename sandbox::detail::Signature<decltype(function)>::Value());
  }

  int64_t changed_ns() const { return changed_ns_; }

  // Fails if a file could not be read for a passing reason, which makes the whole job void.
  const Result<>& outcome() const { return outcome_; }

 private:
  template <auto function, typename... Arguments>
  auto try_parse(const CodeFile& file, const Arguments&... arguments) {
    const Fd handle = S_ISREG(file.status.mode) ? open_handle(file) : Fd();
    using Value = typename sandbox::detail::Signature<decltype(function)>::Value;
    return handle ? noted(sandbox::parse_from<function>(opener_, handle.get(), arguments...))
                  : std::optional<Value>();
  }

  template <typename T>
  std::optional<T> noted(Result<T> result) {
    if (result) return std::move(*result);
    note(result.error());
    return std::nullopt;
  }

  void note(const Error& error);
  Fd locate(int from, std::string_view path);
  int folder_handle(std::string_view path);
  Fd open_handle(const CodeFile& file);
  CodeFile describe(const Fd& handle);
  void add_entry(int folder, std::string path, std::vector<CodeFile>& entries);

  sandbox::Opener& opener_;
  const Credentials& credentials_;
  std::string first_folder_;
  std::string root_;  // as the opener sees it
  size_t rights_;     // a hash of the credentials
  Lru<std::string, Fd> folders_{64};
  std::set<std::pair<uint64_t, uint64_t>> visited_;
  size_t digests_ = 0;
  uint64_t digested_bytes_ = 0;
  int64_t changed_ns_ = 0;
  Result<> outcome_;
};

}  // namespace wick::application
