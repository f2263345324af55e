find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
wick_proto(wick_window_proto window.proto)
wick_module(history PUBLIC wick_profile PRIVATE wick_formats wick_window_proto PkgConfig::zstd ZLIB::ZLIB)
