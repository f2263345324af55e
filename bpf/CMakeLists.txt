find_program(WICK_BPF_CLANG NAMES clang-19 clang REQUIRED)
find_program(WICK_BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED)
pkg_check_modules(libbpf REQUIRED IMPORTED_TARGET GLOBAL libbpf>=1.1)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  set(processor arm64)
else()
  set(processor x86)
endif()

# Each NAME.bpf.c becomes NAME.skel.h, which offers the struct NAME_bpf.
file(GLOB programs CONFIGURE_DEPENDS *.bpf.c)
foreach(source IN LISTS programs)
  cmake_path(GET source STEM name)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.bpf.o)
  set(skeleton ${CMAKE_CURRENT_BINARY_DIR}/${name}.skel.h)
  # -mcpu=v2 keeps to instructions that every supported kernel verifies well.
  add_custom_command(
    OUTPUT ${skeleton}
    COMMAND ${WICK_BPF_CLANG} -target bpf -mcpu=v2 -O2 -g -Wall $<$<BOOL:${WICK_WERROR}>:-Werror>
            -D__TARGET_ARCH_${processor} -ffile-prefix-map=${PROJECT_SOURCE_DIR}=.
            -I${CMAKE_CURRENT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/include
            -I${PROJECT_BINARY_DIR}/exports/runtime
            -idirafter ${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}
            -MD -MF ${object}.d -MT ${skeleton} -c ${source} -o ${object}
    # Linking leaves the BTF and drops the DWARF.
    COMMAND ${WICK_BPFTOOL} gen object ${name}.o ${object}
    COMMAND ${WICK_BPFTOOL} gen skeleton ${name}.o name ${name}_bpf > ${skeleton}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMAND_EXPAND_LISTS
    COMMENT "Building the BPF object ${name}")
  list(APPEND skeletons ${skeleton})
endforeach()
add_custom_target(wick_skeleton DEPENDS ${skeletons})
add_dependencies(wick_generated wick_skeleton)

add_library(wick_bpf INTERFACE)
add_dependencies(wick_bpf wick_skeleton)
target_include_directories(wick_bpf SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(wick_bpf INTERFACE PkgConfig::libbpf)
