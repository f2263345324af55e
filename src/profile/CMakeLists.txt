find_package(tsl-robin-map REQUIRED GLOBAL)
wick_module(profile PUBLIC wick_base PRIVATE tsl::robin_map)
