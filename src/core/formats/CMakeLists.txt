find_package(ZLIB REQUIRED GLOBAL)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET GLOBAL re2)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
wick_proto(wick_pprof_proto pprof.proto)
wick_module(formats PUBLIC wick_profile
            PRIVATE PkgConfig::libdeflate PkgConfig::RE2 wick_pprof_proto ZLIB::ZLIB ${UNISTRING_LIBRARY})
