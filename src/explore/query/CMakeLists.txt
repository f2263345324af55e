pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
wick_module(query PUBLIC wick_base wick_formats wick_profile wick_pyroscope
            PRIVATE wick_history PkgConfig::RE2)
