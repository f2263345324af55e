find_package(tsl-robin-map REQUIRED GLOBAL)
wick_module(symbolize PUBLIC wick_debuginfo PRIVATE tsl::robin_map)
