# One program for each device. Sources with kernels are built for each; the others are shared.
set(kernelSources Bodies.cpp HalfTest.cpp SkeletonTest.cpp TeamTest.cpp)
add_library(runtime-test-cases OBJECT
  ContractListTest.cpp
  ContractTest.cpp
  FootprintTest.cpp
  Harness.cpp
  IntervalSetTest.cpp
  MirrorTest.cpp
  ProcessTest.cpp
  RegionTest.cpp)
target_link_libraries(runtime-test-cases PRIVATE looplift-runtime-core)
# The plain loops that products are compared with are slow otherwise.
set_source_files_properties(ContractTest.cpp PROPERTIES COMPILE_OPTIONS -O1)

function(add_runtime_test device name suite)
  add_test(NAME runtime.${device}.${name} COMMAND runtime-test-${device} ${suite})
  set_tests_properties(runtime.${device}.${name} PROPERTIES
    ENVIRONMENT "LOOPLIFT_OFFLOAD=always;${ARGN}" SKIP_RETURN_CODE 77 LABELS runtime)
endfunction()

function(add_runtime_tests device)
  add_executable(runtime-test-${device} $<TARGET_OBJECTS:runtime-test-cases> ${ARGN})
  target_link_libraries(runtime-test-${device} PRIVATE looplift-${device})
  foreach(suite Contract ContractList Half Mirror Process Region Routing Skeleton Team)
    add_runtime_test(${device} ${suite} ${suite})
  endforeach()
  # Room for the operands of ContractTest.cpp and nothing else, and for two of MirrorTest.cpp's.
  add_runtime_test(${device} Contract.no-scratch Contract LOOPLIFT_MEMORY_LIMIT=1572864)
  add_runtime_test(${device} Eviction Eviction LOOPLIFT_MEMORY_LIMIT=40000)
endfunction()

add_runtime_tests(emulated ${kernelSources} FaultTest.cpp)
foreach(suite Fault Footprint IntervalSet)
  add_runtime_test(emulated ${suite} ${suite})
endforeach()

if(TARGET looplift-cuda)
  add_runtime_tests(cuda)
  looplift_add_cuda_sources(runtime-test-cuda ${kernelSources} CudaTest.cpp LargeTest.cpp)
  add_runtime_test(cuda Cuda Cuda)
  add_runtime_test(cuda Large Large)

  add_executable(runtime-benchmark EXCLUDE_FROM_ALL)
  set_target_properties(runtime-benchmark PROPERTIES LINKER_LANGUAGE CXX)
  looplift_add_cuda_sources(runtime-benchmark Benchmark.cpp)
  target_link_libraries(runtime-benchmark PRIVATE looplift-cuda CUDA::cublas)
endif()
