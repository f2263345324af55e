# Only their headers: each library is loaded when it is first needed.
pkg_check_modules(curl REQUIRED libcurl>=7.87)
pkg_check_modules(microhttpd REQUIRED libmicrohttpd>=0.9.75)
wick_module(http PUBLIC wick_base PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(wick_http SYSTEM PRIVATE ${curl_INCLUDE_DIRS} ${microhttpd_INCLUDE_DIRS})
# An object of its own, which the static program leaves out.
set_source_files_properties(shared_libraries.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
