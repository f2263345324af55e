// The memory of this process. Any thread.
#pragma once

namespace wick::agent {

// Gives back the free part of the heap, and lets go of code that has run. Most of that is the
// start-up code of libcurl's dependencies; what is still needed comes back from the page cache.
void release_idle_memory();

}  // namespace wick::agent
