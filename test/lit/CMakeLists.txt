find_program(LOOPLIFT_FILECHECK FileCheck
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
find_program(LOOPLIFT_LIT lit HINTS ${LLVM_TOOLS_BINARY_DIR})
cmake_path(GET LOOPLIFT_FILECHECK PARENT_PATH llvmTools)
set(hasNvcc False)
if(TARGET looplift-cuda)
  set(hasNvcc True)
endif()
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

# One test for each folder. `lit build/test/lit/Driver/flags.c` runs a single file.
file(GLOB entries RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS [A-Z]*)
foreach(entry ${entries})
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${entry})
    add_test(NAME lit/${entry}
             COMMAND ${LOOPLIFT_LIT} -v --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}/${entry})
  endif()
endforeach()
