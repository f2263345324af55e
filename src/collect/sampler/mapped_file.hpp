// A file that holds sampled code, with a handle by which it can be named after its process has
// ended or the file has been replaced. Immutable, so any thread may hold one.
#pragma once

#include <memory>
#include <string>

#include "base/files.hpp"

namespace wick::sampler {

struct MappedFile {
  std::string path;  // as its process sees it
  Fd fd;             // a handle, as in sandbox/handles.hpp; invalid if there is none
  FileIdentity identity;
  int64_t born_ns = 0;
  std::shared_ptr<const Fd> root;  // of its process; may be null
  // Its elf::contents_id, once it has been inspected. If the ctime is no longer the identity's,
  // only this can tell whether it still holds the code that was sampled.
  std::string contents_id;
};

}  // namespace wick::sampler
