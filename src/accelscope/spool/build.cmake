# The probes are for Linux alone. Elsewhere accelscope only reads traces.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
  function(add_probe)
  endfunction()
  return()
endif()

set(ACCELSCOPE_SANITIZE "" CACHE STRING "Build the probes with this sanitizer: address or thread")

include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline_across_files)

# Builds the C files beside the calling build.cmake as lib/libaccelscope_NAME.so. If a generate.py
# lies there too, what it prints becomes the header NAME_generated.h. With KIT, it
# gets a copy of kit/probe.c.
function(add_probe NAME)
  set(target accelscope_${NAME})
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
  if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/generate.py)
    file(GLOB tables ${CMAKE_CURRENT_LIST_DIR}/*.py ${CMAKE_CURRENT_LIST_DIR}/*.txt
         ${PACKAGE}/backends/kit/*.py)
    add_custom_command(
      OUTPUT ${NAME}_generated.h
      COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${CMAKE_SOURCE_DIR}/src
              ${Python_EXECUTABLE} -B -S -m accelscope.backends.${NAME}.generate > ${NAME}_generated.h
      DEPENDS ${tables})
    list(APPEND sources ${CMAKE_BINARY_DIR}/${NAME}_generated.h)
  endif()
  add_library(${target} SHARED ${sources})
  if(KIT IN_LIST ARGN)
    string(REPLACE "_" "-" backend ${NAME})
    target_sources(${target} PRIVATE ${PACKAGE}/spool/kit/probe.c)
    target_include_directories(${target} PRIVATE ${PACKAGE}/spool/kit)
    target_compile_definitions(${target} PRIVATE PROBE_NAME="${backend}")
  endif()
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden
    INSTALL_RPATH "$ORIGIN" INTERPROCEDURAL_OPTIMIZATION ${can_inline_across_files})
  target_include_directories(${target} PUBLIC ${PACKAGE}/spool PRIVATE ${CMAKE_BINARY_DIR})
  target_compile_options(${target} PRIVATE -Wall -fno-semantic-interposition)
  # Runtimes keep calling a probe after they have unloaded it.
  target_link_options(${target} PRIVATE -Wl,-z,nodelete,-Bsymbolic-functions)
  target_link_libraries(${target} PRIVATE pthread ${CMAKE_DL_LIBS})
  if(ACCELSCOPE_SANITIZE)
    target_compile_options(${target} PRIVATE -fsanitize=${ACCELSCOPE_SANITIZE} -g -O1)
    target_link_options(${target} PRIVATE -fsanitize=${ACCELSCOPE_SANITIZE})
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  endif()
  if(NOT NAME STREQUAL spool)
    target_link_libraries(${target} PRIVATE accelscope_spool)
  endif()
  install(TARGETS ${target} LIBRARY DESTINATION accelscope/lib)
endfunction()

add_probe(spool)
