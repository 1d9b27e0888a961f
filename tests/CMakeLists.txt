# Each folder that holds a *_test.cc is one program, made of all its .cc files: tests/ops/math gives
# the target and the test `test_ops_math`. `brook_tests` builds them all.

find_package(GTest REQUIRED)

brook_sources(support_sources ${CMAKE_CURRENT_SOURCE_DIR}/support)
add_library(brook_test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(brook_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(brook_test_support PUBLIC brook_internal GTest::gtest GTest::gtest_main)
brook_optimize(brook_test_support 0)
target_precompile_headers(brook_test_support PRIVATE ${BROOK_STANDARD_HEADERS} <gtest/gtest.h>)
add_custom_target(brook_tests)

file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cc)
list(TRANSFORM test_files REPLACE "/[^/]*$" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
list(REMOVE_ITEM test_folders compat/cc)  # See below.
if(NOT TARGET brook_cli)
  list(REMOVE_ITEM test_folders cli)
endif()
foreach(folder IN LISTS test_folders)
  string(REPLACE "/" "_" name test_${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${name} EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(${name} PRIVATE brook_test_support)
  brook_optimize(${name} 0)
  # Compiled like the library that holds the precompiled header, not as a program.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  target_precompile_headers(${name} REUSE_FROM brook_test_support)
  add_dependencies(brook_tests ${name})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endforeach()

# It replaces operator new, to count allocations, which TSan's static runtime does not allow.
if(BROOK_SANITIZE MATCHES thread AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.tsan-${CMAKE_SYSTEM_PROCESSOR}.so
                  OUTPUT_VARIABLE runtime)
  get_filename_component(runtime_folder ${runtime} DIRECTORY)
  target_link_options(test_runtime PRIVATE -shared-libsan LINKER:-rpath,${runtime_folder})
endif()

# The command is tested as its users run it.
if(TARGET test_cli)
  add_dependencies(test_cli brook_cli)
  set_property(SOURCE cli/command_test.cc PROPERTY COMPILE_DEFINITIONS
               BROOK_COMMAND="$<TARGET_FILE:brook_cli>")
endif()

# Built as its users build, in C++17. It gets the engine from libbrook.so, so it links no other.
if(TARGET brook_compat)
  brook_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/compat/cc)
  add_executable(test_compat_cc EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(test_compat_cc PRIVATE brook::compat GTest::gtest GTest::gtest_main)
  set_target_properties(test_compat_cc PROPERTIES CXX_STANDARD 17)
  brook_optimize(test_compat_cc 0)
  add_dependencies(brook_tests test_compat_cc)
  add_test(NAME test_compat_cc COMMAND test_compat_cc --gtest_brief=1)
endif()

if(TARGET brook_python)
  add_test(NAME python COMMAND ${BROOK_PYTHON} -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  add_test(NAME python_installs COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/python/installs.sh)
  set_tests_properties(python_installs PROPERTIES LABELS slow TIMEOUT 3600)
endif()

include(distribute/distribute.cmake)
include(fuzz/fuzz.cmake)
include(project/project.cmake)
