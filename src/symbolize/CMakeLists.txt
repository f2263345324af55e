find_package(tsl-robin-map REQUIRED GLOBAL)
wick_module(symbolize PUBLIC wick_debuginfo wick_debuginfod wick_profile PRIVATE tsl::robin_map)
