looplift_library(looplift-analysis
  SOURCES Accesses.cpp Affine.cpp Bounds.cpp Coverage.cpp Dependences.cpp Liveness.cpp
          Polynomial.cpp Strides.cpp Updates.cpp Work.cpp
  LINKS looplift-ir ${ISL_LIBRARY})
