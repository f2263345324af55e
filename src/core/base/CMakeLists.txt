find_package(fmt REQUIRED GLOBAL)
find_package(tl-expected REQUIRED GLOBAL)
find_package(tsl-robin-map REQUIRED GLOBAL)
wick_module(base PUBLIC fmt::fmt tl::expected tsl::robin_map Threads::Threads)
