wick_module(debuginfod PUBLIC wick_base PRIVATE wick_elf wick_http wick_sandbox Threads::Threads)
