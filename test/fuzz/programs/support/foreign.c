#define OWN(name) object_##name
#include "foreign.inc"
