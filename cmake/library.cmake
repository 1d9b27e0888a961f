# libbrook.so, from one object library for each layer.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Protobuf REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(RE2 REQUIRED re2)
find_library(SNAPPY_LIBRARY snappy REQUIRED)
find_library(FARMHASH_LIBRARY farmhash REQUIRED)

set(BROOK_DEPENDENCIES Threads::Threads PkgConfig::HWY protobuf::libprotobuf ${SNAPPY_LIBRARY}
    ${FARMHASH_LIBRARY} ${RE2_LINK_LIBRARIES} JPEG::JPEG PNG::PNG ${CMAKE_DL_LIBS})
set(BROOK_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(BROOK_INCLUDES ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
set(BROOK_OBJECTS "")

file(CONFIGURE OUTPUT ${BROOK_GENERATED}/empty.cc CONTENT "")
foreach(level 1 2)
  add_library(brook_headers_${level} STATIC ${BROOK_GENERATED}/empty.cc)
  brook_optimize(brook_headers_${level} ${level})
  target_precompile_headers(brook_headers_${level} PRIVATE ${BROOK_STANDARD_HEADERS})
endforeach()

function(brook_layer name folder level)
  brook_sources(sources ${PROJECT_SOURCE_DIR}/${folder})
  add_library(brook_${name} OBJECT ${sources})
  target_include_directories(brook_${name} PRIVATE ${BROOK_INCLUDES})
  target_link_libraries(brook_${name} PRIVATE ${ARGN})
  brook_optimize(brook_${name} ${level})
  target_precompile_headers(brook_${name} REUSE_FROM brook_headers_${level})
  set(BROOK_OBJECTS ${BROOK_OBJECTS} $<TARGET_OBJECTS:brook_${name}> PARENT_SCOPE)
endfunction()

brook_layer(core src/core 2)
brook_layer(compute src/compute 2 PkgConfig::HWY Eigen3::Eigen)
brook_layer(graph src/graph 1)
brook_layer(api src/api 1)
brook_layer(io src/io 1 protobuf::libprotobuf JPEG::JPEG PNG::PNG)
brook_layer(autodiff src/autodiff 1)
brook_layer(ops src/ops 1)
brook_layer(compile src/compile 1)
brook_layer(runtime src/runtime 2)
brook_layer(frontend src/frontend 1)
brook_layer(nn src/nn 1)
brook_layer(data src/data 1)
brook_layer(distribute src/distribute 1)
brook_layer(c_api compat/c 1)
include(${CMAKE_CURRENT_LIST_DIR}/protos.cmake)

target_compile_definitions(brook_compute PRIVATE ${BROOK_INSTRUCTION_SETS})

# A fuzzer learns nothing from the branches of the arithmetic, and counting them is slow.
if(BROOK_SANITIZE MATCHES fuzzer)
  target_compile_options(brook_compute PRIVATE -fno-sanitize=fuzzer-no-link)
  set_target_properties(brook_compute PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
  brook_sources(planning ${PROJECT_SOURCE_DIR}/src/compute/einsum)
  set_source_files_properties(${planning} PROPERTIES COMPILE_OPTIONS -fsanitize=fuzzer-no-link)
endif()

add_library(brook SHARED ${BROOK_OBJECTS})
add_library(brook::brook ALIAS brook)
target_include_directories(brook PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(brook PUBLIC cxx_std_20)
target_link_libraries(brook PRIVATE ${BROOK_DEPENDENCIES})
# nodelete: the thread pool outlives a dlclose.
target_link_options(brook PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions LINKER:--gc-sections LINKER:--as-needed
                    LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_target_properties(brook PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)

# The same objects with the internals in reach, for the command, the benchmarks and the tests.
add_library(brook_internal STATIC EXCLUDE_FROM_ALL ${BROOK_OBJECTS})
target_include_directories(brook_internal PUBLIC ${BROOK_INCLUDES})
target_link_libraries(brook_internal PUBLIC ${BROOK_DEPENDENCIES})
target_link_options(brook_internal INTERFACE LINKER:--gc-sections)
