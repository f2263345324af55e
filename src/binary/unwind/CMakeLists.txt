find_library(ZYDIS_LIBRARY Zydis REQUIRED)
wick_module(unwind PUBLIC wick_elf PRIVATE ${ZYDIS_LIBRARY})
