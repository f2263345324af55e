wick_unit_test(sandbox wick_sandbox)
