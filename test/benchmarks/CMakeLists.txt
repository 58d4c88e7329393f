foreach(group Emulated Everyday Faults Report Steps)
  string(TOLOWER ${group} name)
  add_test(NAME benchmarks/${name}
           COMMAND Python3::Interpreter -m unittest benchmarks.test_suite.${group}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/test)
  set_tests_properties(benchmarks/${name} PROPERTIES
                       ENVIRONMENT LOOPLIFT_BIN=${PROJECT_BINARY_DIR}/bin)
endforeach()

add_test(NAME benchmarks/applications
         COMMAND Python3::Interpreter -m unittest benchmarks.test_applications
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/test)

# The commands above compile these themselves. This only lists them for clang-tidy.
add_library(benchmark-sources OBJECT EXCLUDE_FROM_ALL
  everyday/main.cpp
  host.cpp
  steps/main.cpp
  suite/main.cpp
  suite/memory_host.cpp
  suite/reference.cpp
  suite/timing.cpp)
target_compile_features(benchmark-sources PRIVATE cxx_std_20)
target_compile_definitions(benchmark-sources PRIVATE "KINDS=KIND(rows)")
