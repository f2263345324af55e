wick_module(doctor PUBLIC wick_agent wick_status)
