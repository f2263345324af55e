wick_module(terminal PUBLIC wick_base)
