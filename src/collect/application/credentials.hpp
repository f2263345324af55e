// Whether a process may read a file, by its owner, mode and POSIX access list, as the kernel would
// decide. Wick works this out because it may not take on another user's ids and simply try.
#pragma once

#include <vector>

#include "sandbox/wire.hpp"

namespace wick::application {

struct IdRange {
  uint32_t first = 0;
  uint32_t count = 0;
};

// Ids are those of Wick's user namespace.
struct Credentials {
  uint32_t user = 0;
  std::vector<uint32_t> groups;
  // A capability lets it read whatever has both its owner in one and its group in the other.
  std::vector<IdRange> overridden_users;
  std::vector<IdRange> overridden_groups;
};

[[nodiscard]] Result<Credentials> credentials_of(uint32_t tid);

// To search a folder, or to read anything else. It asks the file system, so only an opener may.
bool may_read(const Credentials& credentials, int handle);
// To read the names in a folder.
bool may_list(const Credentials& credentials, int handle);

}  // namespace wick::application

template <>
inline constexpr auto wick::sandbox::fields<wick::application::Credentials> =
    std::tuple(&wick::application::Credentials::user, &wick::application::Credentials::groups,
               &wick::application::Credentials::overridden_users,
               &wick::application::Credentials::overridden_groups);
