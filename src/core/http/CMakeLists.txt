# Only the headers: curl_api.cpp loads the library when it is first needed.
pkg_check_modules(curl REQUIRED libcurl>=7.87)
wick_module(http PUBLIC wick_base PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(wick_http SYSTEM PRIVATE ${curl_INCLUDE_DIRS})
