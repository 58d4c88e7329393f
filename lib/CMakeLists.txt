find_package(Clang REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/clang)
find_package(fmt REQUIRED)
find_library(ISL_LIBRARY isl REQUIRED)

# libLLVM exports a copy of isl of its own, so ours must come first on every link line.
add_library(looplift-clang INTERFACE)
target_include_directories(looplift-clang SYSTEM INTERFACE ${CLANG_INCLUDE_DIRS})
target_link_libraries(looplift-clang INTERFACE ${ISL_LIBRARY} clang-cpp LLVM)

function(looplift_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(${name} PUBLIC fmt::fmt ${arg_LINKS})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
    # Clang blames the user for what std::stable_sort calls in libstdc++ 12.
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
endfunction()

foreach(part IR Analysis Transforms CodeGen Frontend Host Driver)
  add_subdirectory(${part})
endforeach()
