wick_module(sandbox PUBLIC wick_process)
