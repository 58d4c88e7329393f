# The runtime that translated programs link. It also builds on its own, with no Clang.
cmake_minimum_required(VERSION 3.25)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(LoopliftRuntime LANGUAGES CXX)
endif()

find_package(Threads REQUIRED)
find_package(CUDAToolkit QUIET GLOBAL)

# Programs find these beside the libraries, as they do once installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/include/looplift ${PROJECT_BINARY_DIR}/include/looplift
     SYMBOLIC)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS wrapped-symbols.txt)
file(STRINGS wrapped-symbols.txt wrapped)
list(JOIN wrapped "\n--wrap=" wrapped)
set(wrapFile ${PROJECT_BINARY_DIR}/lib/looplift-wrap.rsp)
# The undefined symbol pulls the runtime into a program with no kernels, which has statistics too.
file(CONFIGURE OUTPUT ${wrapFile} CONTENT "--wrap=${wrapped}\n--undefined=looplift_enabled\n")

# Users' programs run this code, so it is optimised whatever the build type.
function(looplift_runtime_library name kind)
  add_library(${name} ${kind} ${ARGN})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_compile_options(${name} PRIVATE -O2 -Wall -Wextra)
  target_include_directories(${name} PUBLIC include)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON
                                           ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  if(kind STREQUAL STATIC)
    target_sources(${name} PRIVATE $<TARGET_OBJECTS:looplift-runtime-core>)
    target_link_libraries(${name} PUBLIC Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(${name} INTERFACE -Wl,@${wrapFile})
  endif()
endfunction()

looplift_runtime_library(looplift-runtime-core OBJECT
  src/Activity.cpp
  src/Allocations.cpp
  src/Bulk.cpp
  src/CostModel.cpp
  src/Footprints.cpp
  src/Guards.cpp
  src/HostHooks.cpp
  src/HostLoop.cpp
  src/Interface.cpp
  src/Mirrors.cpp
  src/Pool.cpp
  src/Profile.cpp
  src/Region.cpp
  src/Picks.cpp src/Report.cpp src/RowTables.cpp
  src/Settings.cpp
  src/Startup.cpp
  src/Verify.cpp
  src/Wrappers.cpp
  src/contract/Contract.cpp
  src/contract/List.cpp
  src/contract/Loan.cpp
  src/contract/Origin.cpp
  src/contract/Perform.cpp
  src/contract/Plan.cpp
  src/contract/Problem.cpp
  src/contract/Schedule.cpp
  src/contract/Variants.cpp
  src/contract/Waves.cpp)

looplift_runtime_library(looplift-emulated STATIC
  src/EmulatedDevice.cpp
  src/contract/EmulatedBlas.cpp
  src/contract/IntegerGemm.cpp
  src/contract/Kernels.cpp
  src/contract/Solve.cpp)

if(CUDAToolkit_FOUND)
  set(LOOPLIFT_CUDA_CODE "-gencode=arch=compute_75,code=compute_75;-gencode=arch=compute_90,code=sm_90"
      CACHE STRING "The GPUs that the runtime's own kernels are compiled for, as options of nvcc")

  # Adds sources with kernels to a target. CMake's own CUDA language would put nvcc's options into
  # compile_commands.json, which Clang's tools cannot read.
  function(looplift_add_cuda_sources target)
    foreach(source ${ARGN})
      cmake_path(GET source STEM stem)
      set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}-${stem}.o)
      add_custom_command(OUTPUT ${object}
        COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -x cu -std=c++20 -O2 ${LOOPLIFT_CUDA_CODE}
                -Xcompiler=-fPIC -diag-error 20011,20208
                -I${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include -MD -MF ${object}.d
                -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
        DEPENDS ${source}
        DEPFILE ${object}.d
        COMMENT "Building CUDA object ${target}-${stem}.o"
        VERBATIM)
      target_sources(${target} PRIVATE ${object})
    endforeach()
  endfunction()

  looplift_runtime_library(looplift-cuda STATIC
    src/CudaDevice.cpp
    src/CudaLaunches.cpp
    src/CudaOrdering.cpp
    src/CudaStaging.cpp
    src/contract/CudaBlas.cpp)
  looplift_add_cuda_sources(looplift-cuda
    src/contract/IntegerGemm.cpp src/contract/Kernels.cpp src/contract/Solve.cpp)
  target_compile_definitions(looplift-cuda PRIVATE
    LOOPLIFT_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(looplift-cuda PUBLIC CUDA::cudart_static)
endif()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR AND EXISTS ${CMAKE_SOURCE_DIR}/../test/runtime)
  option(LOOPLIFT_TESTS "Build the tests" OFF)
  if(LOOPLIFT_TESTS)
    enable_testing()
    add_subdirectory(../test/runtime test)
  endif()
endif()
