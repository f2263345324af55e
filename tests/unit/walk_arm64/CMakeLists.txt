# The walker as arm64 has it, on any host. It links no module, since those have the host's.
wick_unit_test(walk_arm64)
target_sources(test_walk_arm64 PRIVATE ${PROJECT_SOURCE_DIR}/src/collect/walk/walker.cpp)
target_compile_definitions(test_walk_arm64 PRIVATE __TARGET_ARCH_arm64)
target_include_directories(test_walk_arm64 PRIVATE ${PROJECT_BINARY_DIR}/exports/walk
                           ${PROJECT_BINARY_DIR}/exports/runtime)
