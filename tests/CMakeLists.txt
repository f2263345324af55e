find_package(Catch2 REQUIRED)

# Test code is not worth optimising; the libraries it links are the shipped ones.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS unit/support/*.cpp)
add_library(unit_support STATIC ${support})
target_include_directories(unit_support PUBLIC unit)
target_link_libraries(unit_support PUBLIC wick_profile Catch2::Catch2
                      $<$<VERSION_GREATER_EQUAL:${Catch2_VERSION},3>:Catch2::Catch2WithMain>)

# wick_unit_test(NAME deps...) makes the current folder the test program test_NAME.
function(wick_unit_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  target_link_libraries(test_${name} PRIVATE unit_support ${ARGN})
  target_compile_definitions(test_${name} PRIVATE WICK_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
  set_target_properties(test_${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

# wick_test_tool(NAME deps...) builds tools/NAME.cpp, a program that the end-to-end tests drive.
function(wick_test_tool name)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS unit/*/CMakeLists.txt tools/CMakeLists.txt fuzz/CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
