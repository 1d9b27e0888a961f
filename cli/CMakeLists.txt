# The `brook` command. It looks inside models, so it links the library's objects, not libbrook.so.

brook_sources(sources ${CMAKE_CURRENT_SOURCE_DIR})
list(FILTER sources EXCLUDE REGEX /main.cc$)
add_library(brook_command STATIC ${sources})
target_include_directories(brook_command PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(brook_command PUBLIC brook_internal)
brook_optimize(brook_command 1)

add_executable(brook_cli main.cc)
target_link_libraries(brook_cli PRIVATE brook_command)
set_target_properties(brook_cli PROPERTIES OUTPUT_NAME brook)
# A link, since Ninja would take a program built as build/brook for the library's target, `brook`.
add_custom_command(TARGET brook_cli POST_BUILD VERBATIM
  COMMAND ${CMAKE_COMMAND} -E create_symlink cli/brook ${PROJECT_BINARY_DIR}/brook)

find_path(CLI11_INCLUDE_DIR CLI/CLI.hpp REQUIRED)
# The one file that reads CLI11. Optimizing it would triple its compile time, to no purpose.
set_source_files_properties(command_line.cc PROPERTIES
  COMPILE_OPTIONS "-O0;-idirafter;${CLI11_INCLUDE_DIR}"
  COMPILE_DEFINITIONS BROOK_VERSION="${PROJECT_VERSION}")

install(TARGETS brook_cli)
