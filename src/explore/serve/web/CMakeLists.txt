# Bundles the page in the build tree, with the build machine's Node.js. Only the first build, and
# one after the lock file has changed, needs the npm registry.
find_program(WICK_NODE NAMES node nodejs REQUIRED NO_CMAKE_FIND_ROOT_PATH)
find_program(WICK_NPM npm REQUIRED NO_CMAKE_FIND_ROOT_PATH)

set(here ${CMAKE_CURRENT_SOURCE_DIR})
set(packages ${here}/package.json ${here}/package-lock.json)
add_custom_command(
  OUTPUT installed
  COMMAND ${CMAKE_COMMAND} -E copy ${packages} .
  COMMAND ${WICK_NPM} ci --include=dev --include=optional --ignore-scripts --prefer-offline
          --no-audit --no-fund --no-update-notifier --loglevel=error
  COMMAND ${CMAKE_COMMAND} -E touch installed
  DEPENDS ${packages}
  COMMENT "Installing the page's libraries" VERBATIM)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS app/*)
add_custom_command(
  OUTPUT page.html policy.txt licences.txt
  COMMAND ${CMAKE_COMMAND} -E rm -rf app
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${here}/app app
  COMMAND ${CMAKE_COMMAND} -E copy ${here}/bundle.mjs ${here}/tsconfig.json .
  COMMAND ${WICK_NODE} bundle.mjs
  DEPENDS installed bundle.mjs tsconfig.json ${sources}
  COMMENT "Bundling the page" VERBATIM)

# A library of its own, so that a change to the page recompiles nothing else.
file(CONFIGURE OUTPUT embedded.c CONTENT [[
/* On pages of its own, 64 KiB apart from other data: the kernel maps that much around each fault,
   and a process that never reads the page should never have it resident. */
__asm__(".section .wick_page, \"a\", %progbits\n"
        ".balign 65536\n"
        ".globl wick_page_html, wick_page_policy\n"
        ".hidden wick_page_html, wick_page_policy\n"
        "wick_page_html: .incbin \"@CMAKE_CURRENT_BINARY_DIR@/page.html\"\n"
        ".byte 0\n"
        "wick_page_policy: .incbin \"@CMAKE_CURRENT_BINARY_DIR@/policy.txt\"\n"
        ".byte 0\n"
        ".balign 65536\n"
        ".previous\n");
]] @ONLY)
set(out ${CMAKE_CURRENT_BINARY_DIR})
add_library(wick_page STATIC ${out}/embedded.c ${out}/page.html)
set_source_files_properties(${out}/embedded.c PROPERTIES OBJECT_DEPENDS ${out}/page.html)
set_target_properties(wick_page PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF
                                           INTERPROCEDURAL_OPTIMIZATION OFF)
