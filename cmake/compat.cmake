# TensorFlow's headers. They install into a folder of their own, so they never shadow the real ones.

set(compat_headers ${PROJECT_SOURCE_DIR}/compat/include)
target_include_directories(brook_c_api PRIVATE ${compat_headers})
target_include_directories(brook_internal PUBLIC ${compat_headers})
install(DIRECTORY ${compat_headers}/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tensorbrook-compat)
