find_package(tsl-robin-map REQUIRED GLOBAL)
wick_module(agent PUBLIC wick_discovery wick_sampler wick_symbolize wick_profile wick_status
                   tsl::robin_map
            PRIVATE wick_events wick_golang wick_heap wick_waits)
