wick_module(golang PUBLIC wick_sampler wick_runtime)
