add_subdirectory(web)
wick_module(serve PUBLIC wick_http wick_query PRIVATE wick_page wick_render)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
file(READ openapi.json openapi)
file(CONFIGURE OUTPUT generated/openapi.inc CONTENT "R\"openapi(@openapi@)openapi\"" @ONLY)
target_include_directories(wick_serve PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
