# Only the demangler's small static library is wanted, so LLVM's own CMake package is not loaded.
find_program(WICK_LLVM_CONFIG NAMES llvm-config-19 llvm-config REQUIRED)
execute_process(COMMAND ${WICK_LLVM_CONFIG} --prefix OUTPUT_VARIABLE llvm_prefix
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(WICK_DEMANGLE_LIBRARY libLLVMDemangle.a HINTS ${llvm_prefix}
             PATH_SUFFIXES lib lib64 REQUIRED)
find_path(WICK_DEMANGLE_INCLUDE llvm/Demangle/ItaniumDemangle.h HINTS ${llvm_prefix}/include
          REQUIRED)
pkg_check_modules(DEBUGINFO REQUIRED IMPORTED_TARGET libdeflate liblzma libzstd zlib)

wick_module(debuginfo PUBLIC wick_elf wick_profile
            PRIVATE wick_formats PkgConfig::DEBUGINFO ${WICK_DEMANGLE_LIBRARY})
target_include_directories(wick_debuginfo SYSTEM PRIVATE ${WICK_DEMANGLE_INCLUDE})
