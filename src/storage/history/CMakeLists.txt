pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
wick_proto(wick_format1_proto format1.proto)
wick_proto(wick_format2_proto format2.proto)
wick_module(history PUBLIC wick_profile
            PRIVATE wick_formats wick_format1_proto wick_format2_proto PkgConfig::libdeflate
                    PkgConfig::zstd)
