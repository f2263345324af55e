wick_module(debuginfod PUBLIC wick_base PRIVATE wick_elf wick_http Threads::Threads)
