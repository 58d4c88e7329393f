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
# A program with no kernels takes only these from the runtime: its reports, its messages for
# objects of other versions, and what keeps libgomp on the host.
set(wrapFile ${PROJECT_BINARY_DIR}/lib/looplift-wrap.rsp)
file(CONFIGURE OUTPUT ${wrapFile} CONTENT "--undefined=looplift_on_error\n--undefined=looplift_abi\n\
--undefined=looplift_confine_libgomp\n")
# A program that holds its allocator, as a static link does, needs these as well.
set(wrapped malloc calloc realloc aligned_alloc memalign posix_memalign free)
list(JOIN wrapped "\n--wrap=" wrapped)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/lib/looplift-wrap-static.rsp
     CONTENT "--wrap=${wrapped}\n--undefined=__wrap_malloc\n--undefined=__libc_malloc\n")

# The numbers of the system calls, by the kernel's names for them.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -E -dM -include sys/syscall.h -x c++ /dev/null
                OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "#define SYS_[a-z0-9_]+" systemCalls "${macros}")
list(TRANSFORM systemCalls REPLACE "#define SYS_(.*)" "{SYS_\\1, \"\\1\"},\n")
list(JOIN systemCalls "" systemCalls)
file(CONFIGURE OUTPUT generated/SystemCallNumbers.inc CONTENT "${systemCalls}")

# Users' programs run this code, so it is optimised whatever the build type.
function(looplift_runtime_library name kind)
  add_library(${name} ${kind} ${ARGN})
  target_compile_features(${name} PUBLIC cxx_std_20)
  # Binding a call at its first use takes kilobytes of stack, which a fault handler may not have.
  target_compile_options(${name} PRIVATE -O2 -Wall -Wextra -fno-plt)
  target_compile_definitions(${name} PUBLIC LOOPLIFT_ABI=2)
  target_include_directories(${name} PUBLIC include
                             PRIVATE src ${CMAKE_CURRENT_BINARY_DIR}/generated)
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
  src/CostModel.cpp
  src/DevicePointers.cpp
  src/Fitness.cpp
  src/Footprints.cpp
  src/HostLoop.cpp
  src/Install.cpp
  src/OpenMpTeams.cpp
  src/Interface.cpp
  src/Locate.cpp
  src/Picks.cpp
  src/Profile.cpp
  src/Region.cpp
  src/Report.cpp
  src/RowTables.cpp
  src/Settings.cpp
  src/Startup.cpp
  src/Transfers.cpp
  src/Transitions.cpp
  src/UseDevice.cpp
  src/Verify.cpp
  src/Versions.cpp
  src/support/LoadedObjects.cpp
  src/support/PrivateHeap.cpp
  src/support/SourceLines.cpp
  src/memory/Allocations.cpp
  src/memory/DeviceAccess.cpp
  src/memory/Faults.cpp
  src/memory/HeapBlocks.cpp
  src/memory/HostAccess.cpp
  src/memory/Lock.cpp
  src/memory/Mappings.cpp
  src/memory/Mirror.cpp
  src/memory/Mirrors.cpp
  src/memory/Padding.cpp
  src/memory/Pages.cpp
  src/memory/Pins.cpp
  src/memory/Pool.cpp
  src/memory/Redzones.cpp
  src/memory/Server.cpp
  src/memory/StackArrays.cpp
  src/memory/SymbolTables.cpp
  src/memory/Temporaries.cpp
  src/memory/ThreadState.cpp
  src/boundary/Allocator.cpp
  src/boundary/AsynchronousIo.cpp
  src/boundary/BlockCache.cpp
  src/boundary/Clocks.cpp
  src/boundary/CudaDriver.cpp
  src/boundary/CudaNeeds.cpp
  src/boundary/EarlierThreads.cpp
  src/boundary/GuardedSpares.cpp
  src/boundary/Guarding.cpp
  src/boundary/Install.cpp
  src/boundary/Libgomp.cpp
  src/boundary/Libraries.cpp
  src/boundary/MemoryMaps.cpp
  src/boundary/Patch.cpp
  src/boundary/Process.cpp
  src/boundary/RawSystemCalls.cpp
  src/boundary/Signals.cpp
  src/boundary/Stacks.cpp
  src/boundary/StaticLink.cpp
  src/boundary/SystemCallTable.cpp
  src/boundary/SystemCalls.cpp
  src/boundary/mpi/Calls.cpp
  src/boundary/mpi/Datatypes.cpp
  src/boundary/mpi/InFlight.cpp
  src/boundary/mpi/Library.cpp
  src/boundary/mpi/Operations.cpp
  src/boundary/mpi/Transfer.cpp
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
  src/emulated/Fibres.cpp
  src/emulated/Kernel.cpp
  src/emulated/Race.cpp
  src/contract/EmulatedBlas.cpp
  src/contract/IntegerGemm.cpp
  src/contract/Kernels.cpp
  src/contract/NegativeZeros.cpp
  src/contract/Solve.cpp)
target_compile_definitions(looplift-emulated PRIVATE LOOPLIFT_LIBRARY_KERNELS)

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
                -DLOOPLIFT_ABI=2
                -I${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include -I${CMAKE_CURRENT_FUNCTION_LIST_DIR}/src
                -MD -MF ${object}.d
                -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object}
        DEPENDS ${source}
        DEPFILE ${object}.d
        COMMENT "Building CUDA object ${target}-${stem}.o"
        VERBATIM)
      target_sources(${target} PRIVATE ${object})
    endforeach()
  endfunction()

  looplift_runtime_library(looplift-cuda STATIC
    src/CudaContext.cpp
    src/CudaDevice.cpp
    src/CudaLaunches.cpp
    src/CudaOrdering.cpp
    src/CudaPointers.cpp
    src/CudaStaging.cpp
    src/CudaSubmit.cpp
    src/contract/CudaBlas.cpp)
  looplift_add_cuda_sources(looplift-cuda src/CudaProbe.cpp
    src/contract/IntegerGemm.cpp src/contract/Kernels.cpp src/contract/NegativeZeros.cpp
    src/contract/Solve.cpp)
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
