wick_unit_test(profile wick_profile)
