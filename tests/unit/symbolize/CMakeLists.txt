wick_unit_test(symbolize wick_symbolize)
add_subdirectory(bench)
