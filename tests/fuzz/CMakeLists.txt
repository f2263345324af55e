# tests/fuzz/run builds these with the sanitizers. Other builds only list them, for the linter.
add_compile_options(-O1)
add_library(fuzz_support OBJECT EXCLUDE_FROM_ALL support/harness.cpp)
target_include_directories(fuzz_support PUBLIC .)
target_compile_definitions(fuzz_support PUBLIC WICK_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(fuzz_support PUBLIC wick_profile)

# wick_fuzzer(NAME deps...) makes NAME.cpp, with any sources in NAME/, the program fuzz_NAME.
function(wick_fuzzer name)
  file(GLOB parts CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp ${parts})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support -fsanitize=fuzzer ${ARGN})
endfunction()

wick_fuzzer(elf wick_debuginfo wick_golang wick_runtime wick_unwind)
wick_fuzzer(history wick_history wick_format1_proto wick_format2_proto PkgConfig::zstd)
wick_fuzzer(perf_map wick_discovery wick_runtime
            -Wl,--wrap=_ZNSt6chrono3_V212steady_clock3nowEv)
wick_fuzzer(profiles wick_formats wick_pprof_proto wick_profile)
wick_fuzzer(walkers wick_runtime wick_unwind -Wl,--wrap=pread)
