add_probe(context)
if(TARGET accelscope_context)
  add_custom_command(OUTPUT context_generated.h APPEND
                     DEPENDS ${CMAKE_CURRENT_LIST_DIR}/inside/layout.py)
endif()
