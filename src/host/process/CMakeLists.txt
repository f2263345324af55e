wick_module(process PUBLIC wick_base)
