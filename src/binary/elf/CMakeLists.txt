wick_module(elf PUBLIC wick_base)
