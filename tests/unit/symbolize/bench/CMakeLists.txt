wick_test_tool(naming_cost wick_symbolize)

pkg_check_modules(DWARF_PEER REQUIRED IMPORTED_TARGET libdw)
wick_test_tool(dwarf_cost wick_debuginfo wick_process PkgConfig::DWARF_PEER)
target_sources(dwarf_cost PRIVATE libdw_reader.cpp)
