wick_module(debuginfod PUBLIC wick_sandbox PRIVATE wick_elf wick_http Threads::Threads)
