# Generates the code for src/io/proto/*.proto and adds it to the io layer, its only user.

file(GLOB protos CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/io/proto/*.proto)
foreach(proto IN LISTS protos)
  get_filename_component(name ${proto} NAME_WE)
  set(generated ${BROOK_GENERATED}/io/proto/${name}.pb.h ${BROOK_GENERATED}/io/proto/${name}.pb.cc)
  add_custom_command(OUTPUT ${generated} DEPENDS ${protos} VERBATIM
    COMMAND protobuf::protoc -I${PROJECT_SOURCE_DIR}/src -I${Protobuf_INCLUDE_DIR}
            --cpp_out=${BROOK_GENERATED} ${proto})
  target_sources(brook_io PRIVATE ${generated})
endforeach()
target_include_directories(brook_io PRIVATE ${BROOK_GENERATED})
