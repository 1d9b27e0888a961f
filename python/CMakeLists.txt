# The package `tensorbrook`: Python files around one extension module, which holds the engine's
# objects and the command. The target `brook_python` makes it importable from <build>/python.

if(BROOK_PYTHON)
  set(Python_EXECUTABLE ${BROOK_PYTHON})
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tensorbrook)
brook_sources(sources ${CMAKE_CURRENT_SOURCE_DIR}/native)
nanobind_add_module(brook_python NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tensorbrook
                    ${sources})
brook_optimize(brook_python 1)
brook_optimize(nanobind-static 2)
target_include_directories(brook_python PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(brook_python PRIVATE brook_command)
target_precompile_headers(brook_python PRIVATE ${BROOK_STANDARD_HEADERS} <nanobind/nanobind.h>
  <nanobind/stl/optional.h> <nanobind/stl/pair.h> <nanobind/stl/string.h>
  <nanobind/stl/string_view.h> <nanobind/stl/vector.h>)
# It exports its entry point alone, so it can share a process with TensorFlow.
target_link_options(brook_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,nodelete)
set_target_properties(brook_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
set_source_files_properties(native/module.cc PROPERTIES
                            COMPILE_DEFINITIONS BROOK_VERSION="${PROJECT_VERSION}")

# The engine looks for it beside the module.
if(TARGET brook_mpi)
  add_dependencies(brook_python brook_mpi)
  add_custom_command(TARGET brook_python POST_BUILD VERBATIM COMMAND
    ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:brook_mpi> ${package}/libbrook_mpi.so)
  if(SKBUILD)
    install(TARGETS brook_mpi LIBRARY DESTINATION tensorbrook COMPONENT python)
  endif()
endif()

if(SKBUILD)
  install(TARGETS brook_python LIBRARY DESTINATION tensorbrook COMPONENT python)
else()
  # Links, so that an edit of a Python file needs no build.
  file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tensorbrook tensorbrook/[a-z]*
       tensorbrook/_[a-z]* tensorbrook/__*__.py)
  file(MAKE_DIRECTORY ${package})
  foreach(entry IN LISTS entries)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tensorbrook/${entry} ${package}/${entry} SYMBOLIC)
  endforeach()
endif()
