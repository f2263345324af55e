wick_module(profile PUBLIC wick_base)
