looplift_library(looplift-transforms
  SOURCES Accumulators.cpp AssumeSizes.cpp Contractions.cpp Delinearise.cpp ExpandWorkspaces.cpp Explain.cpp
          Footprints.cpp FuseKernels.cpp Guards.cpp Inductions.cpp IslLoops.cpp Kernels.cpp Localise.cpp Parallel.cpp
          Bins.cpp CopyReductions.cpp KeepRows.cpp LoadEarly.cpp Pipeline.cpp
          PlaceScalars.cpp PrepareLaunch.cpp Products.cpp Propagate.cpp ReadAhead.cpp Rewrites.cpp Scans.cpp
          Schedule.cpp Searches.cpp SplitAtPivots.cpp Structure.cpp Teams.cpp Terms.cpp
          Trust.cpp Wavefronts.cpp
          EntryLoops.cpp FuseContracts.cpp ProductNest.cpp Restarts.cpp ScatteredRows.cpp Solves.cpp
          SparseRows.cpp Tiles.cpp
  LINKS looplift-analysis)
