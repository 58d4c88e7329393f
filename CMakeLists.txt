cmake_minimum_required(VERSION 3.25)
project(Looplift VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_package(Clang REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/clang)
find_package(fmt REQUIRED)

add_subdirectory(runtime)
get_filename_component(cudaLibraries "${CUDA_cudart_static_LIBRARY}" DIRECTORY)
# With no build type, a translator that is quick both to build and to run.
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()
add_subdirectory(lib)
add_subdirectory(tools)

option(LOOPLIFT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
if(LOOPLIFT_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
