// What containerd writes down about a container's image only in its database. Any thread.
#pragma once

#include <string>

#include "discovery/container.hpp"

namespace wick::discovery {

// Adds the image's id and source, and gives the image the name that the pod asked for. Adds nothing
// if `database`, which is meta.db, does not have the container.
Container with_image_record(int database, const std::string& space, const std::string& id,
                            Container container);

}  // namespace wick::discovery
