wick_module(sampler PUBLIC wick_application wick_process wick_profile wick_sandbox wick_unwind wick_walk
            PRIVATE wick_bpf wick_symbolize)
