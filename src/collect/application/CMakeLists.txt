pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
find_package(nlohmann_json REQUIRED GLOBAL)
wick_module(application PUBLIC wick_elf wick_profile wick_sandbox
            PRIVATE wick_process wick_runtime nlohmann_json::nlohmann_json
                    PkgConfig::libdeflate)
