cmake_minimum_required(VERSION 3.22)
project(tensorbrook VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "TensorFlow's graph engine without TensorFlow")

option(BROOK_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(BROOK_BUILD_TOOLS "Build the brook command, the examples and the benchmarks" ${PROJECT_IS_TOP_LEVEL})
set(BROOK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/compiler.cmake)
include(cmake/library.cmake)
include(cmake/compat.cmake)
include(cmake/install.cmake)

if(BROOK_BUILD_TOOLS)
  if(EXISTS ${PROJECT_SOURCE_DIR}/cli/CMakeLists.txt)
    add_subdirectory(cli)
  endif()
  include(cmake/programs.cmake)
endif()
if(BROOK_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
