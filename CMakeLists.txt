cmake_minimum_required(VERSION 3.20)
project(accelscope LANGUAGES C)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
set(PACKAGE ${CMAKE_SOURCE_DIR}/src/accelscope)

# Cython's code for arrays is most of each module that has any, so they share one copy.
add_custom_command(OUTPUT _arrays.c COMMAND Python::Interpreter -m cython --generate-shared=_arrays.c)
Python_add_library(_arrays MODULE WITH_SOABI _arrays.c)
install(TARGETS _arrays DESTINATION accelscope)

# Compiles a typed .py module, with the C types in the .pxd beside it. PATH has no suffix.
function(add_compiled_module PATH)
  string(REPLACE "/" "_" target ${PATH})
  cmake_path(GET PATH PARENT_PATH folder)
  cmake_path(GET PATH FILENAME name)
  file(GLOB declarations ${PACKAGE}/${folder}/*.pxd)
  if(NOT folder MATCHES "^library")  # a program that only marks ranges loads as little as can be
    list(APPEND CYTHON_FLAGS --shared=accelscope._arrays)
  endif()
  add_custom_command(
    OUTPUT ${target}.c
    COMMAND Python::Interpreter -m cython -3 -X annotation_typing=False ${CYTHON_FLAGS}
            -I ${CMAKE_SOURCE_DIR}/src ${PACKAGE}/${PATH}.py -o ${target}.c
    DEPENDS ${PACKAGE}/${PATH}.py ${declarations})
  Python_add_library(${target} MODULE WITH_SOABI ${target}.c)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${folder})
  install(TARGETS ${target} DESTINATION accelscope/${folder})
endfunction()

# Each folder with compiled parts lists them in its own build.cmake.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS ${PACKAGE}/build.cmake)
list(SORT parts ORDER DESCENDING)  # the spool's comes before the backends', which use it
foreach(part ${parts})
  include(${part})
endforeach()

# What `doctor` reports as the build's commit.
execute_process(COMMAND git rev-parse --short HEAD WORKING_DIRECTORY ${CMAKE_SOURCE_DIR}
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
file(WRITE ${CMAKE_BINARY_DIR}/commit.txt "${commit}")
install(FILES ${CMAKE_BINARY_DIR}/commit.txt DESTINATION accelscope/lib)
