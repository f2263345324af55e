find_package(nlohmann_json REQUIRED GLOBAL)
wick_module(status PUBLIC wick_base wick_delivery wick_http wick_profile wick_terminal
            PRIVATE nlohmann_json::nlohmann_json)
