find_package(ZLIB REQUIRED GLOBAL)
wick_module(delivery PUBLIC wick_base wick_history wick_http wick_pyroscope PRIVATE ZLIB::ZLIB)
