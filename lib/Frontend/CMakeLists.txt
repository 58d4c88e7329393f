looplift_library(looplift-frontend
  SOURCES Annotations.cpp Atomics.cpp Barriers.cpp Calls.cpp ClauseReader.cpp Clauses.cpp Complex.cpp
          Constructs.cpp DirectiveNames.cpp ErrorFlags.cpp Expressions.cpp Functions.cpp
          LaunchBuilder.cpp Layouts.cpp Lift.cpp Loops.cpp Memory.cpp Names.cpp Objects.cpp
          Operators.cpp Pragmas.cpp ReadOpenAcc.cpp ReadOpenMp.cpp SourceKeys.cpp SourceUses.cpp
          Statements.cpp Tables.cpp Teams.cpp Treatments.cpp
  LINKS looplift-codegen looplift-transforms looplift-clang)
