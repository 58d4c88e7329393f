looplift_library(looplift-analysis
  SOURCES Accesses.cpp Affine.cpp Bounds.cpp Dependences.cpp Liveness.cpp Polynomial.cpp Updates.cpp
  LINKS looplift-ir ${ISL_LIBRARY})
