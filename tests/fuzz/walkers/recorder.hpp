// Makes seeds from real programs. x86-64 only.
#pragma once

#include <string>

namespace wick::fuzz {

// Starts `command` in a shell, stops its running threads now and then, and writes a snapshot of
// each to NAME-1, NAME-2 and so on. Fails if it has a runtime and no frame of that was named.
void record_snapshots(const std::string& name, const std::string& command);

}  // namespace wick::fuzz
