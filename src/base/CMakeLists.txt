find_package(fmt REQUIRED GLOBAL)
find_package(tl-expected REQUIRED GLOBAL)
wick_module(base PUBLIC fmt::fmt tl::expected Threads::Threads)
