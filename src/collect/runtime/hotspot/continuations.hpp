// Where the Java objects that hold a virtual thread's frames keep their fields. VMStructs does not
// say, so this reads the JVM's record of the two classes.
#pragma once

#include "runtime/hotspot/lookup.hpp"

namespace wick::runtime::hotspot {

// Nothing while the JVM has yet to load them. Its `oop_bytes` is 0 if they are not as expected.
std::optional<wick_hotspot_chunks> find_chunks(Lookup at, const Memory& memory, const Vm& vm);

}  // namespace wick::runtime::hotspot
