wick_unit_test(sampler wick_sampler)
