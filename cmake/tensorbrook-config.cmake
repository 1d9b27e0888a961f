include(${CMAKE_CURRENT_LIST_DIR}/tensorbrook-targets.cmake)

# brook::compat, whose headers include those of protobuf and Abseil. brook::brook needs neither.
find_package(Protobuf QUIET)
find_package(absl QUIET)
if(Protobuf_FOUND AND absl_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/tensorbrook-compat-targets.cmake OPTIONAL)
endif()
