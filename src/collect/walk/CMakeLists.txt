wick_module(walk PUBLIC wick_runtime)
