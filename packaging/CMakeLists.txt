# What `cmake --install` puts in place. The archive and the packages hold the same files.
# Directories are not set by GNUInstallDirs, because systemd and the shells look only in these.
install(TARGETS wick DESTINATION bin)
install(FILES ../README.md DESTINATION share/doc/wick)
install(DIRECTORY ../docs ../examples DESTINATION share/doc/wick USE_SOURCE_PERMISSIONS
        PATTERN services EXCLUDE PATTERN quickstart EXCLUDE)
install(FILES ../LICENSE DESTINATION share/doc/wick/licences RENAME wick)
install(FILES ../bpf/LICENSE DESTINATION share/doc/wick/licences RENAME wick-bpf)
install(FILES ${PROJECT_BINARY_DIR}/src/explore/serve/web/licences.txt DESTINATION share/doc/wick/licences
        RENAME web-page)
install(FILES systemd/wick.sysusers DESTINATION lib/sysusers.d RENAME wick.conf)

install(CODE "
  set(wick ${CMAKE_CROSSCOMPILING_EMULATOR} [[$<TARGET_FILE:wick>]])
  set(scratch [[${CMAKE_CURRENT_BINARY_DIR}/installing]])
  include([[${CMAKE_CURRENT_SOURCE_DIR}/install_generated.cmake]])")

# What packaging/build-portable links: the very objects of the ordinary program.
set(parts $<TARGET_OBJECTS:wick> ${WICK_DEMANGLE_LIBRARY})
get_directory_property(folders DIRECTORY ${PROJECT_SOURCE_DIR} SUBDIRECTORIES)
while(folders)
  list(POP_FRONT folders folder)
  get_directory_property(below DIRECTORY ${folder} SUBDIRECTORIES)
  list(APPEND folders ${below})
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL STATIC_LIBRARY)
      list(APPEND parts $<TARGET_FILE:${target}>)
    endif()
  endforeach()
endwhile()
file(GENERATE OUTPUT parts.txt CONTENT "$<JOIN:${parts},\n>\n")
