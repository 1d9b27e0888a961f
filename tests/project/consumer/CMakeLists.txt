# A user's project. It finds an installed Tensorbrook, or fetches it if given BROOK_GIT_URL.

cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(BROOK_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(tensorbrook GIT_REPOSITORY ${BROOK_GIT_URL} GIT_TAG ${BROOK_GIT_TAG})
  FetchContent_MakeAvailable(tensorbrook)
else()
  find_package(tensorbrook 0.1 REQUIRED)
endif()

add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE brook::brook)

# A program written for TensorFlow's C++ API. A fetched copy builds that only if it is asked to.
if(NOT BROOK_GIT_URL)
  add_executable(compat_consumer tensorflow_main.cc)
  target_link_libraries(compat_consumer PRIVATE brook::compat)
endif()
