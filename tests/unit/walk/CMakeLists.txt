wick_unit_test(walk wick_walk)
