#define OWN(name) library_##name
#include "foreign.inc"
