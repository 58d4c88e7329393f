looplift_library(looplift-ir
  SOURCES Expr.cpp PrintExpr.cpp PrintStmt.cpp Region.cpp Stmt.cpp Verify.cpp)
