find_library(UNISTRING_LIBRARY unistring REQUIRED)
wick_module(terminal PUBLIC wick_base PRIVATE ${UNISTRING_LIBRARY})
