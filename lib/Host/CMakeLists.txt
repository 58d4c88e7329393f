looplift_library(looplift-host
  SOURCES Agreement.cpp Body.cpp BulkCalls.cpp Declarations.cpp Extents.cpp Instances.cpp
          Launches.cpp Loops.cpp OwnPages.cpp Program.cpp Rewrite.cpp Source.cpp Transitions.cpp Writer.cpp
  LINKS looplift-clang looplift-frontend)
