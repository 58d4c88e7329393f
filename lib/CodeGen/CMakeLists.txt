looplift_library(looplift-codegen
  SOURCES BlockWriter.cpp Code.cpp DeviceFile.cpp KernelWriter.cpp LauncherWriter.cpp Names.cpp
          Prologue.cpp SplitKernels.cpp Unit.cpp
  LINKS looplift-analysis)
