find_package(CLI11 REQUIRED)

looplift_library(looplift-driver
  SOURCES
    AuxiliaryNames.cpp
    Ccache.cpp
    CompilationDatabase.cpp
    CompileSource.cpp
    CompilerArguments.cpp
    CompilerMain.cpp
    Device.cpp
    Dialect.cpp
    Files.cpp
    HostMacros.cpp
    Installation.cpp
    Interrupts.cpp
    LongOptions.cpp
    Memory.cpp
    Options.cpp
    Parse.cpp
    Preprocessed.cpp
    Process.cpp
    ProcessTree.cpp
    RemarkPrinter.cpp
    Tools.cpp
    Translate.cpp
    TranslatorMain.cpp
  LINKS looplift-host looplift-frontend looplift-clang CLI11::CLI11)

set_property(SOURCE Installation.cpp PROPERTY COMPILE_DEFINITIONS
  LOOPLIFT_NVCC="${CUDAToolkit_NVCC_EXECUTABLE}" LOOPLIFT_CUDA_LIBRARIES="${cudaLibraries}")
set_source_files_properties(Options.cpp PROPERTIES
  COMPILE_DEFINITIONS LOOPLIFT_VERSION="${PROJECT_VERSION}")

# The translator looks for Clang's own headers here, as it does once installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/looplift/clang)
file(CREATE_LINK ${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}/include
     ${PROJECT_BINARY_DIR}/lib/looplift/clang/include SYMBOLIC)
