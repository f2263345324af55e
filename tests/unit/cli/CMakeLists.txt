wick_unit_test(cli wick_cli)
