wick_unit_test(history wick_history wick_profile ZLIB::ZLIB)
