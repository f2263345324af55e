wick_unit_test(status wick_doctor wick_profile)
