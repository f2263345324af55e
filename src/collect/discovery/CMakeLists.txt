find_package(nlohmann_json REQUIRED GLOBAL)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
wick_module(discovery PUBLIC wick_profile wick_sandbox
            PRIVATE wick_application wick_process nlohmann_json::nlohmann_json PkgConfig::RE2)
