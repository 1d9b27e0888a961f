# `cmake --install` gives find_package(tensorbrook) with the target brook::brook, and tensorbrook.pc.

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tensorbrook)

install(TARGETS brook EXPORT tensorbrook)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/brook TYPE INCLUDE)
install(EXPORT tensorbrook NAMESPACE brook:: FILE tensorbrook-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/tensorbrook-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tensorbrook-config-version.cmake DESTINATION ${package_folder})

# The .pc file finds the prefix from its own place, so `--prefix` may be chosen after configuring.
file(RELATIVE_PATH BROOK_PC_TO_PREFIX /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(${CMAKE_CURRENT_LIST_DIR}/tensorbrook.pc.in ${PROJECT_BINARY_DIR}/tensorbrook.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tensorbrook.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
