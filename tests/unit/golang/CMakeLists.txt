wick_unit_test(golang wick_golang Threads::Threads)
