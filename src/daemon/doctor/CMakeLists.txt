wick_module(doctor PUBLIC wick_agent wick_formats wick_status)
