find_package(nlohmann_json REQUIRED GLOBAL)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
wick_proto(wick_push_proto push.proto)
wick_proto(wick_querier_proto querier.proto)
wick_module(pyroscope PUBLIC wick_http wick_profile
            PRIVATE wick_formats wick_push_proto wick_querier_proto
                    nlohmann_json::nlohmann_json PkgConfig::RE2)
