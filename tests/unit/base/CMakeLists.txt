wick_unit_test(base wick_base)
