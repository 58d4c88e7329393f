#ifndef SEQUENTIAL
puts("a loop");
#pragma omp parallel for
#endif
