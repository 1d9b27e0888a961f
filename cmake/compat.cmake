# TensorFlow's APIs. The C API is in libbrook.so. The C++ API is libbrook_compat.so, which calls only
# the C API. The headers and libtensorflow.so.2 install into folders of their own, so they never
# shadow the real ones.

option(BROOK_BUILD_COMPAT "Build TensorFlow's C++ API, and brook::compat" ${PROJECT_IS_TOP_LEVEL})

set(compat_source ${PROJECT_SOURCE_DIR}/compat)
set(compat_generated ${BROOK_GENERATED}/compat)
set(compat_installed ${CMAKE_INSTALL_INCLUDEDIR}/tensorbrook-compat)
target_include_directories(brook_c_api PRIVATE ${compat_source}/include)
target_include_directories(brook_internal PUBLIC ${compat_source}/include)
install(DIRECTORY ${compat_source}/include/tensorflow/c DESTINATION ${compat_installed}/tensorflow)

# Links, so that a process has one engine under however many names it loads.
set(drop_in ${PROJECT_BINARY_DIR}/tensorbrook-compat)
set(soname libbrook.so.${PROJECT_VERSION_MAJOR})
file(MAKE_DIRECTORY ${drop_in})
foreach(name ${soname} libtensorflow.so libtensorflow.so.2 libtensorflow_framework.so
        libtensorflow_framework.so.2)
  file(CREATE_LINK ../${soname} ${drop_in}/${name} SYMBOLIC)
endforeach()
install(DIRECTORY ${drop_in} DESTINATION ${CMAKE_INSTALL_LIBDIR})

if(NOT BROOK_BUILD_COMPAT)
  return()
endif()

find_package(absl REQUIRED)

file(STRINGS ${compat_source}/header_aliases.txt lines REGEX "^c")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${compat_source}/header_aliases.txt)
foreach(line IN LISTS lines)
  string(REPLACE " " ";" aliases ${line})
  list(POP_FRONT aliases header)
  foreach(alias IN LISTS aliases)
    file(CONFIGURE OUTPUT ${compat_generated}/tensorflow/${alias}
         CONTENT "#include \"tensorflow/${header}\"\n")
  endforeach()
endforeach()

brook_sources(compat_sources ${compat_source}/cc)
file(GLOB_RECURSE protos CONFIGURE_DEPENDS RELATIVE ${compat_source}/proto ${compat_source}/proto/*.proto)
list(TRANSFORM protos PREPEND ${compat_source}/proto/ OUTPUT_VARIABLE proto_paths)
list(TRANSFORM protos REPLACE "(.*)\\.proto" "${compat_generated}/\\1.pb.h" OUTPUT_VARIABLE proto_headers)
list(TRANSFORM proto_headers REPLACE "h$" "cc" OUTPUT_VARIABLE proto_sources)
add_custom_command(OUTPUT ${proto_headers} ${proto_sources} DEPENDS ${proto_paths} VERBATIM
  COMMAND protobuf::protoc -I${compat_source}/proto --cpp_out=${compat_generated} ${proto_paths})

brook_sources(generator_sources ${compat_source}/generator)
add_executable(write_op_classes EXCLUDE_FROM_ALL ${generator_sources})
target_link_libraries(write_op_classes PRIVATE brook_internal)
brook_optimize(write_op_classes 0)
set(op_classes ${compat_generated}/tensorflow/cc/ops)
add_custom_command(OUTPUT ${op_classes}/standard_ops.h ${op_classes}/functional_ops.h
                   COMMAND write_op_classes ${op_classes} DEPENDS write_op_classes VERBATIM)
add_custom_target(brook_op_classes DEPENDS ${op_classes}/standard_ops.h)

add_library(brook_compat SHARED ${compat_sources} ${proto_sources})
add_library(brook::compat ALIAS brook_compat)
add_dependencies(brook_compat brook_op_classes)
target_include_directories(brook_compat PUBLIC $<BUILD_INTERFACE:${compat_source}/include>
  $<BUILD_INTERFACE:${compat_generated}> $<INSTALL_INTERFACE:${compat_installed}>)
target_compile_features(brook_compat INTERFACE cxx_std_17)
# LINK_ONLY, since brook::brook would ask C++20 of the program.
target_link_libraries(brook_compat PRIVATE brook INTERFACE $<LINK_ONLY:brook>
  PUBLIC protobuf::libprotobuf absl::status absl::statusor absl::strings)
set_target_properties(brook_compat PROPERTIES EXPORT_NAME compat CXX_VISIBILITY_PRESET default
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH $ORIGIN)
target_link_options(brook_compat PRIVATE LINKER:--gc-sections LINKER:--as-needed)
# It only translates, and most of its code is generated.
brook_optimize(brook_compat g)
target_precompile_headers(brook_compat PRIVATE ${BROOK_STANDARD_HEADERS} <iostream> <sstream>
  <absl/status/statusor.h> <google/protobuf/generated_message_reflection.h>
  <google/protobuf/map_entry.h> <google/protobuf/map_field_inl.h> <google/protobuf/wire_format.h>)

install(TARGETS brook_compat EXPORT tensorbrook-compat)
install(DIRECTORY ${compat_source}/include/ ${compat_generated}/ DESTINATION ${compat_installed}
        FILES_MATCHING PATTERN *.h)
