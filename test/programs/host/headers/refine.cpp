#include "field.h"
#include "detail/scale.h"

void refine(Field &field) {
  scale(field, 5);
  field.shift(1);
}
