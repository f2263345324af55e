find_package(nlohmann_json REQUIRED GLOBAL)
wick_module(status PUBLIC wick_base wick_delivery wick_render wick_serve
            PRIVATE nlohmann_json::nlohmann_json)
