# test_distribute runs alone, and again as the ranks of real MPI jobs on this host.

set(here ${CMAKE_CURRENT_LIST_DIR})
set_tests_properties(test_distribute PROPERTIES TIMEOUT 300 ENVIRONMENT "GTEST_FILTER=-Rank.*:*Job.*")
if(NOT TARGET brook_mpi OR BROOK_SANITIZE)
  return()
endif()
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
if(NOT launcher MATCHES "Open ?(MPI|RTE)")
  return()
endif()

add_dependencies(test_distribute brook_mpi)
set(mpirun ${here}/mpirun.sh ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:brook_mpi>)
list(JOIN mpirun "' '" quoted)
set_property(SOURCE ${here}/job_test.cc PROPERTY COMPILE_DEFINITIONS "BROOK_MPIRUN=\"'${quoted}'\"")

foreach(job IN ITEMS "2;vader" "4;vader" "3;tcp")
  list(JOIN job _ name)
  add_test(NAME mpi_${name} COMMAND ${mpirun} ${job} $<TARGET_FILE:test_distribute> --gtest_brief=1
           --gtest_filter=Replicas.*)
endforeach()
add_test(NAME mpi_jobs COMMAND test_distribute --gtest_brief=1 --gtest_filter=Job.*)
add_test(NAME mpi_slow_jobs COMMAND test_distribute --gtest_brief=1 --gtest_filter=SlowJob.*)
set_tests_properties(mpi_slow_jobs PROPERTIES LABELS slow)
if(TARGET brook_python)
  add_test(NAME mpi_python COMMAND ${mpirun} 2 vader ${BROOK_PYTHON} -m pytest -q -p no:cacheprovider
           ${PROJECT_SOURCE_DIR}/tests/python/test_strategies.py)
  set_tests_properties(mpi_python PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
if(TARGET example_distributed)
  add_test(NAME mpi_example COMMAND ${mpirun} 2 vader $<TARGET_FILE:example_distributed>)
  set_tests_properties(mpi_example PROPERTIES PASS_REGULAR_EXPRESSION "2 replicas.*loss 0\\.00")
endif()
