// The plain parse ignores `omp declare reduction`, so each one is replaced there by a function for
// each of its types:
//
//   void __looplift_reduce_1(T omp_out, T omp_in, T omp_orig) { T omp_priv = ...; CALL; COMBINER; }
//
// Its name has the location of the type, as the declaration has in the parse with directives.
#pragma once

namespace clang {
class FunctionDecl;
class Preprocessor;
} // namespace clang

namespace looplift::frontend {

/// Takes the rest of the pragma that the preprocessor has just met.
void replaceDeclaredReduction(clang::Preprocessor &preprocessor, int &count);
bool isDeclaredReduction(const clang::FunctionDecl &function);

} // namespace looplift::frontend
