wick_unit_test(render wick_render)
