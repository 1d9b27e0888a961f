# `cmake --install` gives find_package(tensorbrook) with the targets brook::brook and brook::compat,
# and a .pc file for each.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tensorbrook)

install(TARGETS brook EXPORT tensorbrook)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/brook TYPE INCLUDE)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/tensorbrook-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/tensorbrook-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tensorbrook-config-version.cmake DESTINATION ${package_folder})

# The .pc file finds the prefix from its own place, so `--prefix` may be chosen after configuring.
file(RELATIVE_PATH BROOK_PC_TO_PREFIX /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
set(packages tensorbrook)
if(BROOK_BUILD_COMPAT)
  list(APPEND packages tensorbrook-compat)
endif()
foreach(package IN LISTS packages)
  install(EXPORT ${package} NAMESPACE brook:: FILE ${package}-targets.cmake DESTINATION ${package_folder})
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${package}.pc.in ${PROJECT_BINARY_DIR}/${package}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${package}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()
