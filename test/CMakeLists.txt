foreach(suite lit runtime programs fuzz benchmarks)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${suite}/CMakeLists.txt)
    add_subdirectory(${suite})
  endif()
endforeach()

option(LOOPLIFT_PACKAGING_TESTS "Test the .deb, the tarball and FetchContent; slow, needs root" OFF)
if(LOOPLIFT_PACKAGING_TESTS)
  foreach(route deb tarball git)
    add_test(NAME packaging/${route}
             COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check ${route} ${PROJECT_BINARY_DIR})
    set_tests_properties(packaging/${route} PROPERTIES RESOURCE_LOCK cpack TIMEOUT 3600)
  endforeach()
endif()
