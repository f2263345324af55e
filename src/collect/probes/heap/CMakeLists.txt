wick_module(heap PUBLIC wick_sampler PRIVATE wick_bpf wick_debuginfo)
