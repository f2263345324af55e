find_package(CLI11 REQUIRED GLOBAL)
find_package(nlohmann_json REQUIRED GLOBAL)
find_package(tomlplusplus REQUIRED GLOBAL)
wick_module(cli
  PUBLIC
    wick_base
    wick_delivery
    wick_query
  PRIVATE
    CLI11::CLI11
    nlohmann_json::nlohmann_json
    tomlplusplus::tomlplusplus
    wick_agent
    wick_doctor
    wick_formats
    wick_profile
    wick_render
    wick_serve
    wick_status
)
# Optimising the argument parser would double its compile time and save microseconds.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
# It declares functions that the other files define, which in one unit would be redundant.
set_source_files_properties(commands.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# main.cpp belongs to the program alone, so that tests can link the rest.
get_target_property(sources wick_cli SOURCES)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
set_target_properties(wick_cli PROPERTIES SOURCES "${sources}")
add_executable(wick main.cpp)
target_link_libraries(wick PRIVATE wick_cli)
set_target_properties(wick PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
