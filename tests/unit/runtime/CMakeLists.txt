wick_unit_test(runtime wick_walk)
