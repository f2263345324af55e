// A file that holds sampled code, kept open so that it can be named after its process has ended or
// the file has been replaced. Immutable, so any thread may hold one.
#pragma once

#include <memory>
#include <string>

#include "base/files.hpp"

namespace wick::sampler {

struct MappedFile {
  std::string path;  // as its process sees it
  Fd fd;             // invalid if it could not be opened
  FileIdentity identity;
  std::shared_ptr<const Fd> root;  // of its process; may be null
};

}  // namespace wick::sampler
