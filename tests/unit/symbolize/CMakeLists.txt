wick_unit_test(symbolize wick_symbolize wick_formats)
add_subdirectory(bench)
