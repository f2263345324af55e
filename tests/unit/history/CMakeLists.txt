wick_unit_test(history wick_history)
