wick_module(events PUBLIC wick_sampler PRIVATE wick_bpf)
