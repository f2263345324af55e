// A file that holds sampled code, with a handle by which it can be named after its process has
// ended or the file has been replaced. Immutable, so any thread may hold one.
#pragma once

#include <memory>
#include <string>

#include "base/files.hpp"

namespace wick::sampler {

// Handles of a process's root directory.
struct Root {
  Fd top;
  // Only if that is a mount of its own, which would go with the process's namespace.
  Fd debug_folder;
};

struct MappedFile {
  std::string path;  // as its process sees it
  Fd fd;             // a handle, as in sandbox/handles.hpp; invalid if there is none
  FileIdentity identity;
  int64_t born_ns = 0;
  std::shared_ptr<const Root> root;  // of its process; may be null
  // Its elf::contents_id, once it has been inspected. If the ctime is no longer the identity's,
  // only this can tell whether it still holds the code that was sampled.
  std::string contents_id;
};

}  // namespace wick::sampler
