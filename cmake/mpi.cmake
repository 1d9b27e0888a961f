# libbrook_mpi.so, if MPI is installed. libbrook.so loads it when a launcher has started several
# ranks. -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON leaves it out.

find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_FOUND)
  message(STATUS "No MPI: programs will run in one process only")
  return()
endif()

add_library(brook_mpi MODULE ${PROJECT_SOURCE_DIR}/mpi/mpi_transport.cc)
target_include_directories(brook_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(brook_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(brook_mpi PRIVATE MPI::MPI_C)
brook_optimize(brook_mpi 2)
add_dependencies(brook brook_mpi)
install(TARGETS brook_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
