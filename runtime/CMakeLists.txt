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
  src/Allocations.cpp
  src/CostModel.cpp
  src/Footprints.cpp
  src/HostHooks.cpp
  src/Mirrors.cpp
  src/Pool.cpp
  src/Region.cpp
  src/Report.cpp
  src/Settings.cpp
  src/Wrappers.cpp)

looplift_runtime_library(looplift-emulated STATIC src/EmulatedDevice.cpp)

if(CUDAToolkit_FOUND)
  looplift_runtime_library(looplift-cuda STATIC src/CudaDevice.cpp src/CudaStaging.cpp)
  target_link_libraries(looplift-cuda PUBLIC CUDA::cudart_static)
endif()
