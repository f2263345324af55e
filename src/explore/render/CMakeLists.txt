find_package(nlohmann_json REQUIRED GLOBAL)
wick_module(render PUBLIC wick_query wick_terminal PRIVATE wick_formats nlohmann_json::nlohmann_json)
