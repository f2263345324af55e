cmake_minimum_required(VERSION 3.25)
project(wick VERSION 0.1.0 LANGUAGES C CXX)

option(WICK_TESTS "Build the tests and their tools" OFF)
option(WICK_WERROR "Treat compiler warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile each module as one unit, which halves a clean build" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS WICK_VERSION="${PROJECT_VERSION}")
add_link_options(-Wl,--gc-sections,--as-needed,-z,relro,-z,now)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes each source of a unit for a header.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(WICK_WERROR)
  add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# wick_module(NAME [PUBLIC deps...] [PRIVATE deps...]) makes the current folder the static library
# wick_NAME. Its headers are exported through a link of their own, so including a module that is
# not declared as a dependency fails to compile.
function(wick_module name)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  set(exported ${PROJECT_BINARY_DIR}/exports/${name})
  file(MAKE_DIRECTORY ${exported})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${exported}/${name} SYMBOLIC)
  add_library(wick_${name} STATIC ${sources})
  target_include_directories(wick_${name} PUBLIC ${exported} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(wick_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# Only the generated headers, which is all that linting needs built.
add_custom_target(wick_generated)

# wick_proto(TARGET FILE.proto) makes the static library TARGET, which offers FILE.pb.h on the lite
# runtime. Link it privately.
function(wick_proto target proto)
  find_package(Protobuf REQUIRED GLOBAL)
  cmake_path(ABSOLUTE_PATH proto)
  cmake_path(GET proto PARENT_PATH folder)
  cmake_path(GET proto STEM stem)
  set(out ${PROJECT_BINARY_DIR}/generated/${target})
  file(MAKE_DIRECTORY ${out})
  add_custom_command(OUTPUT ${out}/${stem}.pb.cc ${out}/${stem}.pb.h
                     COMMAND protobuf::protoc --cpp_out=lite:${out} -I ${folder} ${proto}
                     DEPENDS ${proto} VERBATIM)
  add_library(${target} STATIC ${out}/${stem}.pb.cc)
  target_include_directories(${target} SYSTEM PUBLIC ${out})
  target_link_libraries(${target} PUBLIC protobuf::libprotobuf-lite)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_custom_target(${target}_header DEPENDS ${out}/${stem}.pb.h)
  add_dependencies(${target} ${target}_header)
  add_dependencies(wick_generated ${target}_header)
endfunction()

file(GLOB modules CONFIGURE_DEPENDS src/*/CMakeLists.txt src/*/*/CMakeLists.txt
     src/collect/probes/*/CMakeLists.txt bpf/CMakeLists.txt pyroscope/CMakeLists.txt)
foreach(module IN LISTS modules)
  cmake_path(GET module PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(packaging)

if(WICK_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
