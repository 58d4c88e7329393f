int popcount_masked(unsigned word, unsigned mask) { return __builtin_popcount(word & mask); }
int ctz(unsigned word) { return 100; }
int source_term(int i) { return 2 * i; }
