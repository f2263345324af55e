wick_unit_test(heap wick_heap)
