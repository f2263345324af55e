# Runs during `cmake --install`, when the prefix is known at last and the program can describe itself.
file(MAKE_DIRECTORY ${scratch})

foreach(unit wick.service wick-serve.service)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/systemd/${unit} text)
  cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE program)
  cmake_path(APPEND program bin wick)
  if(program MATCHES " ")
    set(program "\"${program}\"")
  endif()
  string(REPLACE "=/usr/bin/wick " "=${program} " text "${text}")
  file(WRITE ${scratch}/${unit} "${text}")
  file(INSTALL ${scratch}/${unit} DESTINATION ${CMAKE_INSTALL_PREFIX}/lib/systemd/system)
endforeach()

macro(install_generated what folder name)
  execute_process(COMMAND ${wick} generate ${what} --config= OUTPUT_FILE ${scratch}/${name}
                  COMMAND_ERROR_IS_FATAL ANY)
  file(INSTALL ${scratch}/${name} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/${folder})
endmacro()
install_generated(man man/man1 wick.1)
install_generated(bash bash-completion/completions wick)
install_generated(zsh zsh/site-functions _wick)
install_generated(fish fish/vendor_completions.d wick.fish)
install_generated(config wick wick.toml)

file(REMOVE_RECURSE ${scratch})
