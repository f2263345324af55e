wick_module(waits PUBLIC wick_formats wick_sampler wick_profile PRIVATE wick_bpf)
