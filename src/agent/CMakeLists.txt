wick_module(agent PUBLIC wick_sampler wick_symbolize PRIVATE wick_profile)
