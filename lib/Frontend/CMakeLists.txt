looplift_library(looplift-frontend
  SOURCES Annotations.cpp Atomics.cpp Calls.cpp Complex.cpp Directives.cpp Expressions.cpp Layouts.cpp Lift.cpp Loops.cpp
          Memory.cpp Names.cpp Objects.cpp Operators.cpp SourceUses.cpp Statements.cpp Tables.cpp Teams.cpp
  LINKS looplift-codegen looplift-transforms looplift-clang)
