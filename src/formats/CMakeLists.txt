find_package(ZLIB REQUIRED GLOBAL)
find_package(tsl-robin-map REQUIRED GLOBAL)
wick_proto(wick_pprof_proto pprof.proto)
wick_module(formats PUBLIC wick_base PRIVATE wick_profile wick_pprof_proto ZLIB::ZLIB tsl::robin_map)
