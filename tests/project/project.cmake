# Tests of the project as a whole: its layers, its exports and API, its install and its docs.

set(here ${CMAKE_CURRENT_LIST_DIR})
set_source_files_properties(${here}/layers_test.cc ${here}/docs_test.cc
                            ${here}/../frontend/saving/releases_test.cc PROPERTIES
                            COMPILE_DEFINITIONS BROOK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_test(NAME exports COMMAND ${here}/exports.sh ${PROJECT_SOURCE_DIR} $<TARGET_FILE:brook>)
add_test(NAME compile_errors
         COMMAND ${here}/compile_errors.sh ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR})

if(BROOK_BUILD_TOOLS)
  # Each example must run to its end, but for those that need arguments and print their usage.
  file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.cc)
  foreach(example IN LISTS examples)
    get_filename_component(name ${example} NAME_WE)
    file(STRINGS ${example} usage REGEX "usage:")
    if(NOT usage)
      add_test(NAME example_${name} COMMAND example_${name})
    endif()
  endforeach()
  set_tests_properties(example_demo PROPERTIES PASS_REGULAR_EXPRESSION
                       "new rows: (1|0\\.9[5-9]).*followed by 6.*GFLOP/s")
  add_test(NAME op_table COMMAND tool_op_table --check ${PROJECT_SOURCE_DIR}/docs/ops.md)
endif()

if(TARGET brook_python AND NOT BROOK_SANITIZE)
  add_test(NAME public_api COMMAND ${BROOK_PYTHON} -B -m tools.public_api
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  add_test(NAME public_api_tool COMMAND ${BROOK_PYTHON} -B -m pytest -q ${here}/test_public_api.py
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(public_api public_api_tool PROPERTIES ENVIRONMENT
                       "PYTHONPATH=${PROJECT_BINARY_DIR}/python;CXX=${CMAKE_CXX_COMPILER}")
endif()

# A sanitized library loads only in a sanitized program.
if(BROOK_BUILD_TOOLS AND NOT BROOK_SANITIZE)
  foreach(how install fetch)
    add_test(NAME consumer_${how}
             COMMAND ${here}/consume.sh ${how} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  endforeach()
  set_tests_properties(consumer_fetch PROPERTIES LABELS slow TIMEOUT 3600)
endif()
