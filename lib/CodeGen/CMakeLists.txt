looplift_library(looplift-codegen
  SOURCES Code.cpp DeviceFile.cpp KernelWriter.cpp LauncherWriter.cpp Names.cpp Prologue.cpp
  LINKS looplift-analysis)
