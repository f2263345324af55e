pkg_check_modules(UNWIND_ORACLE REQUIRED IMPORTED_TARGET libdw)
wick_unit_test(unwind wick_unwind PkgConfig::UNWIND_ORACLE)
