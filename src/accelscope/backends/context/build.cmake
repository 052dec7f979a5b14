# The probe must load in any version of Python. So the modules in native/ hold only C functions,
# and the linker drops the code that would import them.
add_probe(context)
if(TARGET accelscope_context)
  set(here ${CMAKE_CURRENT_LIST_DIR})
  add_custom_command(OUTPUT context_generated.h APPEND DEPENDS ${here}/inside/layout.py ${here}/inside/lines.py
                     ${here}/native/api.pxd)
  foreach(module frames observers phases reading sampler)
    add_custom_command(
      OUTPUT context_${module}.c
      COMMAND Python::Interpreter -m cython -3 -X annotation_typing=False -I ${CMAKE_SOURCE_DIR}/src
              ${here}/native/${module}.py -o context_${module}.c
      DEPENDS ${here}/native/${module}.py ${here}/native/${module}.pxd ${here}/native/api.pxd)
    target_sources(accelscope_context PRIVATE ${CMAKE_BINARY_DIR}/context_${module}.c)
  endforeach()
  target_include_directories(accelscope_context PRIVATE ${here} ${Python_INCLUDE_DIRS})
  target_compile_options(accelscope_context PRIVATE -fvisibility=default -ffunction-sections
                         -fdata-sections -fno-semantic-interposition)
  target_link_options(accelscope_context PRIVATE -Wl,--gc-sections,--version-script=${here}/exports.map)
endif()
