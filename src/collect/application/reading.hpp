// What an application's files say about it at one moment. The work is an opener's job, and is done
// with the rights of the application's process.
#pragma once

#include "application/credentials.hpp"
#include "application/launch.hpp"
#include "sandbox/job.hpp"

namespace wick::application {

struct Reading {
  std::string name;     // empty: the launch's own serves
  std::string version;  // empty if the process may read no file of it
  std::vector<std::string> own_code;
  int64_t changed_ns = 0;  // the latest ctime of all that the version depends on
  bool preloads = false;   // as in Launch
  bool is_old = false;     // the files may have changed since, so there is no version
};

// `root` and `cwd` are handles of the process's folders.
sandbox::Job<Reading> reading_job(int root, int cwd, const Credentials& credentials,
                                  const Launch& launch);

}  // namespace wick::application

template <>
inline constexpr auto wick::sandbox::fields<wick::application::Reading> = [] {
  using wick::application::Reading;
  return std::tuple(&Reading::name, &Reading::version, &Reading::own_code, &Reading::changed_ns,
                    &Reading::preloads);
}();
