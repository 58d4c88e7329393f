looplift_library(looplift-host
  SOURCES Anchors.cpp Body.cpp BulkCalls.cpp Hooks.cpp Instances.cpp Launches.cpp Library.cpp
          Origins.cpp Plan.cpp Program.cpp Registration.cpp Rewrite.cpp Source.cpp Spelling.cpp
          Stretch.cpp Uses.cpp Writer.cpp
  LINKS looplift-clang looplift-frontend)
