# Each .cc file of examples/, bench/ and tools/ is a program: examples/demo.cc gives build/example_demo.

function(brook_programs prefix folder library)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cc)
  add_custom_target(brook_${folder})
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${prefix}_${name} EXCLUDE_FROM_ALL ${source})
    target_link_libraries(${prefix}_${name} PRIVATE ${library})
    brook_optimize(${prefix}_${name} 1)
    add_dependencies(brook_${folder} ${prefix}_${name})
  endforeach()
endfunction()

brook_programs(example examples brook)
brook_programs(bench bench brook_internal)
brook_programs(tool tools brook_internal)
