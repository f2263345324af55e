# What only the static program has. packaging/build-portable links all of it, ahead of the modules.
pkg_check_modules(curl REQUIRED libcurl)
pkg_check_modules(microhttpd REQUIRED libmicrohttpd)
wick_module(portable PRIVATE wick_http)
target_include_directories(wick_portable SYSTEM PRIVATE ${curl_INCLUDE_DIRS} ${microhttpd_INCLUDE_DIRS})
