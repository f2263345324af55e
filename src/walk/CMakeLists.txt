wick_module(walk PUBLIC wick_base)
