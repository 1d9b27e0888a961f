# Tests of the project as a whole: its layers, its exports, its install and its generated docs.

set(here ${CMAKE_CURRENT_LIST_DIR})
set_source_files_properties(${here}/layers_test.cc PROPERTIES
                            COMPILE_DEFINITIONS BROOK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_test(NAME exports COMMAND ${here}/exports.sh ${PROJECT_SOURCE_DIR} $<TARGET_FILE:brook>)

if(BROOK_BUILD_TOOLS)
  add_test(NAME op_table COMMAND tool_op_table --check ${PROJECT_SOURCE_DIR}/docs/ops.md)
endif()

# A sanitized library loads only in a sanitized program.
if(BROOK_BUILD_TOOLS AND NOT BROOK_SANITIZE)
  foreach(how install fetch)
    add_test(NAME consumer_${how}
             COMMAND ${here}/consume.sh ${how} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  endforeach()
  set_tests_properties(consumer_fetch PROPERTIES LABELS slow TIMEOUT 1800)
endif()
