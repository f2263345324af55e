wick_module(runtime PUBLIC wick_elf wick_process wick_profile wick_sandbox wick_unwind)
