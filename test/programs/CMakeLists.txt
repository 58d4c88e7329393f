find_package(Python3 3.10 REQUIRED GLOBAL COMPONENTS Interpreter)

# Adds a test that calls test/run.py, whose status 77 means that the machine cannot run it.
function(looplift_add_run_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/test/run.py
                                --bin ${PROJECT_BINARY_DIR}/bin ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     */*.c */*.cpp */*/main.c */*/main.cpp)
list(TRANSFORM cases REPLACE "/main\\.c(pp)?$" "")
foreach(case IN LISTS cases)
  string(REGEX REPLACE "\\.c(pp)?$" "" name ${case})
  cmake_path(GET case PARENT_PATH group)
  list(APPEND groups ${group})
  if(NOT group MATCHES "^(large|cuda)$")
    looplift_add_run_test(emulated/${name} cases ${CMAKE_CURRENT_SOURCE_DIR}/${case})
  endif()
  looplift_add_run_test(gpu/${name} cases --device=cuda ${CMAKE_CURRENT_SOURCE_DIR}/${case})
endforeach()
set_tests_properties(gpu/cuda/full-card-then-product PROPERTIES RUN_SERIAL ON)

list(REMOVE_DUPLICATES groups)
# These test the host's side, and their kernels would show nvcc nothing new.
list(REMOVE_ITEM groups memory guards mpi cuda)
foreach(group IN LISTS groups)
  looplift_add_run_test(nvcc/${group} nvcc ${CMAKE_CURRENT_SOURCE_DIR}/${group})
endforeach()
