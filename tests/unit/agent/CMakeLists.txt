wick_unit_test(agent wick_agent wick_waits)
