# Only the header: microhttpd_api.cpp loads the library when a server starts.
pkg_check_modules(microhttpd REQUIRED libmicrohttpd>=0.9.75)
add_subdirectory(web)
wick_module(serve PUBLIC wick_query PRIVATE wick_page wick_render ${CMAKE_DL_LIBS})
target_include_directories(wick_serve SYSTEM PRIVATE ${microhttpd_INCLUDE_DIRS})

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
file(READ openapi.json openapi)
file(CONFIGURE OUTPUT generated/openapi.inc CONTENT "R\"openapi(@openapi@)openapi\"" @ONLY)
target_include_directories(wick_serve PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
