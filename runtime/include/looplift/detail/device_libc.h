/* Functions of the C and C++ libraries, for kernels. The translator reads this ahead of each
   source, and lowers __looplift_NAME where a loop calls the library's NAME. It must be valid in
   every dialect, and gives the results that glibc and libstdc++ give. */

unsigned long __looplift_size_of_block(const void *block);

/* Memory and strings */

static __inline__ void *__looplift_calloc(unsigned long count, unsigned long size) {
  return __builtin_memset(__builtin_malloc(count * size), 0, (long)(count * size));
}

static __inline__ void *__looplift_realloc(void *old, unsigned long size) {
  void *block = size == 0 && old ? 0 : __builtin_malloc(size);
  if (!old) return block;
  if (size > __looplift_size_of_block(old)) size = __looplift_size_of_block(old);
  __builtin_memmove(block, old, size);
  __builtin_free(old);
  return block;
}

static __inline__ int __looplift_memcmp(const unsigned char *left, const unsigned char *right,
                                        unsigned long size) {
  unsigned long at;
  for (at = 0; at < size; ++at)
    if (left[at] != right[at]) return left[at] - right[at];
  return 0;
}

static __inline__ int __looplift_strncmp(const unsigned char *left, const unsigned char *right,
                                         unsigned long most) {
  unsigned long at = 0;
  while (at < most && left[at] != 0 && left[at] == right[at]) ++at;
  return at < most ? left[at] - right[at] : 0;
}

static __inline__ int __looplift_strcmp(const unsigned char *left, const unsigned char *right) {
  return __looplift_strncmp(left, right, ~0UL);
}

static __inline__ unsigned long __looplift_strlen(const char *text) {
  unsigned long length = 0;
  while (text[length] != 0) ++length;
  return length;
}

static __inline__ char *__looplift_strcpy(char *to, const char *from) {
  unsigned long at = 0;
  while ((to[at] = from[at]) != 0) ++at;
  return to;
}

static __inline__ char *__looplift_strcat(char *to, const char *from) {
  __looplift_strcpy(to + __looplift_strlen(to), from);
  return to;
}

static __inline__ char *__looplift_strncpy(char *to, const char *from, unsigned long size) {
  unsigned long at = 0;
  for (; at < size && from[at] != 0; ++at) to[at] = from[at];
  for (; at < size; ++at) to[at] = 0;
  return to;
}

static __inline__ const char *__looplift_strchr(const char *text, int letter) {
  for (; *text != (char)letter; ++text)
    if (*text == 0) return 0;
  return text;
}

static __inline__ const char *__looplift_memchr(const char *bytes, int byte, unsigned long size) {
  unsigned long at;
  for (at = 0; at < size; ++at)
    if (bytes[at] == (char)byte) return bytes + at;
  return 0;
}

/* Adds to a text of `at` letters as snprintf would. The format has one conversion at most, of an
   integer, a letter or a string. Returns the new length. */

static __inline__ unsigned long __looplift_repeat(char *to, unsigned long size, unsigned long at,
                                                  char letter, long count) {
  for (; count > 0; --count, ++at)
    if (at + 1 < size) to[at] = letter;
  return at;
}

static __inline__ unsigned long __looplift_format(char *to, unsigned long size, unsigned long at,
                                                  const char *format, long value) {
  for (; *format != 0; ++format) {
    int left = 0, zeros = 0, marks = 0, bits = 32, base, isText, isHex;
    long width = 0, precision = -1, length = 0, padding, next;
    char sign = 0, kind;
    unsigned long rest, power = 1;
    if (*format != '%' || *++format == '%') {
      at = __looplift_repeat(to, size, at, *format, 1);
      continue;
    }
    for (; *format == ' ' || *format == '#' || *format == '+' || *format == '-' || *format == '0';
         ++format) {
      left |= *format == '-', zeros |= *format == '0', marks |= *format == '#';
      if (*format == '+' || (*format == ' ' && sign == 0)) sign = *format;
    }
    for (; *format >= '0' && *format <= '9'; ++format) width = 10 * width + (*format - '0');
    if (*format == '.')
      for (precision = 0; *++format >= '0' && *format <= '9';)
        precision = 10 * precision + (*format - '0');
    for (; *format == 'h' || *format == 'l' || *format == 'z' || *format == 'j' || *format == 't';
         ++format)
      bits = *format == 'h' ? bits / 2 : 64;
    kind = *format, isText = kind == 's' || kind == 'c', isHex = kind == 'x' || kind == 'X';
    base = isHex ? 16 : kind == 'o' ? 8 : 10;
    rest = (unsigned long)value << (64 - bits);
    if (kind != 'd' && kind != 'i')
      sign = 0;
    else if ((long)rest < 0)
      sign = '-', rest = 0 - rest;
    rest >>= 64 - bits;
    if (kind == 's')
      while (length != precision && ((const char *)value)[length] != 0) ++length;
    else
      length = isText || rest != 0 || precision != 0;
    for (; !isText && rest / power >= (unsigned long)base; power *= base) ++length;
    zeros &= !left && !isText && precision < 0;
    precision = !isText && precision > length ? precision - length
                                              : marks && kind == 'o' && (rest != 0 || length == 0);
    marks &= isHex && rest != 0;
    padding = width - length - precision - (sign != 0) - 2 * marks;
    at = __looplift_repeat(to, size, at, ' ', left || zeros ? 0 : padding);
    at = __looplift_repeat(to, size, at, sign, sign != 0);
    at = __looplift_repeat(to, size, __looplift_repeat(to, size, at, '0', marks), kind, marks);
    at = __looplift_repeat(to, size, at, '0',
                           zeros && padding > 0 ? padding + precision : precision);
    for (next = 0; next < length; ++next, power = power > 1 ? power / base : 1) {
      const int digit = (int)(rest / power % base);
      at = __looplift_repeat(to, size, at,
                             kind == 's' ? ((const char *)value)[next]
                                         : (char)(kind == 'c'  ? value
                                                  : digit < 10 ? '0' + digit
                                                               : kind - 'x' + 'a' + digit - 10),
                             1);
    }
    at = __looplift_repeat(to, size, at, ' ', left ? padding : 0);
  }
  if (size != 0) to[at < size ? at : size - 1] = 0;
  return at;
}

/* Sorting. Equal items keep their order, as they do in glibc's merge sort. */

static __inline__ void __looplift_qsort(char *items, unsigned long count, unsigned long size,
                                        int (*compare)(const void *, const void *)) {
  char *spare = (char *)__builtin_malloc(count * size);
  unsigned long run, first;
  for (run = 1; run < count; run *= 2)
    for (first = 0; first + run < count; first += 2 * run) {
      char *left = items + first * size, *middle = left + run * size, *right = middle, *to = spare;
      char *end = first + 2 * run < count ? middle + run * size : items + count * size;
      for (; left < middle; to += size) {
        const int takesLeft = right == end || compare(left, right) <= 0;
        __builtin_memmove(to, takesLeft ? left : right, size);
        if (takesLeft)
          left += size;
        else
          right += size;
      }
      __builtin_memmove(items + first * size, spare, (unsigned long)(to - spare));
    }
  __builtin_free(spare);
}

static __inline__ const char *__looplift_bsearch(const void *key, const char *items,
                                                 unsigned long count, unsigned long size,
                                                 int (*compare)(const void *, const void *)) {
  unsigned long first = 0;
  while (first < count) {
    const unsigned long middle = (first + count) / 2;
    const int order = compare(key, items + middle * size);
    if (order == 0) return items + middle * size;
    if (order < 0)
      count = middle;
    else
      first = middle + 1;
  }
  return 0;
}

/* The trees of std::map and std::set. The header is red, and its own grandparent. */

struct __looplift_node {
  int isBlack;
  struct __looplift_node *parent, *left, *right;
};

static __inline__ struct __looplift_node *
__looplift__Rb_tree_increment(struct __looplift_node *node) {
  struct __looplift_node *above = node->parent;
  if (node->right) {
    for (node = node->right; node->left;) node = node->left;
    return node;
  }
  for (; node == above->right; above = above->parent) node = above;
  return node->right != above ? above : node;
}

static __inline__ struct __looplift_node *
__looplift__Rb_tree_decrement(struct __looplift_node *node) {
  struct __looplift_node *above = node->parent;
  if (!node->isBlack && above->parent == node) return node->right;
  if (node->left) {
    for (node = node->left; node->right;) node = node->right;
    return node;
  }
  for (; node == above->left; above = above->parent) node = above;
  return above;
}

/* Puts a node above its parent. */
static __inline__ void __looplift_rotate(struct __looplift_node *node,
                                         struct __looplift_node *header) {
  struct __looplift_node *old = node->parent, *above = old->parent, *moved;
  if (node == old->left)
    moved = old->left = node->right, node->right = old;
  else
    moved = old->right = node->left, node->left = old;
  if (moved) moved->parent = old;
  *(above == header ? &header->parent : old == above->left ? &above->left : &above->right) = node;
  node->parent = above, old->parent = node;
}

/* The macros of the language come later. */
#if !__is_identifier(class)
static __inline__ void __looplift__Rb_tree_insert_and_rebalance(bool isLeft, __looplift_node *node,
                                                                __looplift_node *parent,
                                                                __looplift_node &header) {
  node->isBlack = 0, node->parent = parent, node->left = node->right = 0;
  if (parent == &header)
    header.parent = header.left = header.right = node;
  else
    (isLeft ? parent->left : parent->right) = node;
  if (parent == (isLeft ? header.left : header.right)) (isLeft ? header.left : header.right) = node;
  while (node != header.parent && !node->parent->isBlack) {
    __looplift_node *middle = node->parent, *top = middle->parent;
    __looplift_node *uncle = middle == top->left ? top->right : top->left;
    top->isBlack = 0;
    if (uncle && !uncle->isBlack) {
      middle->isBlack = uncle->isBlack = 1;
      node = top;
      continue;
    }
    if ((node == middle->left) != (middle == top->left)) __looplift_rotate(middle = node, &header);
    middle->isBlack = 1;
    __looplift_rotate(middle, &header);
    break;
  }
  header.parent->isBlack = 1;
}
#endif

/* Random numbers whose state is the caller's */

static __inline__ int __looplift_rand_r(unsigned *state) {
  const unsigned first = *state * 1103515245U + 12345U, second = first * 1103515245U + 12345U;
  *state = second * 1103515245U + 12345U;
  return (int)((first >> 16 & 2047) << 20 ^ (second >> 16 & 1023) << 10 ^ (*state >> 16 & 1023));
}

static __inline__ unsigned long __looplift_step48(unsigned short *state) {
  const unsigned long next =
      ((unsigned long)state[2] << 32 | (unsigned long)state[1] << 16 | state[0]) * 0x5deece66dUL +
      11;
  state[0] = (unsigned short)next;
  state[1] = (unsigned short)(next >> 16);
  state[2] = (unsigned short)(next >> 32);
  return next << 16 >> 16;
}
static __inline__ double __looplift_erand48(unsigned short *state) {
  return (double)__looplift_step48(state) / (double)(1UL << 48);
}
static __inline__ long __looplift_nrand48(unsigned short *state) {
  return (long)(__looplift_step48(state) >> 17);
}
static __inline__ long __looplift_jrand48(unsigned short *state) {
  return (int)(__looplift_step48(state) >> 16);
}

/* Math functions with a second result. A float's is exact in a double. */

static __inline__ double __looplift_modf(double x, double *whole) {
  *whole = __builtin_trunc(x);
  return __builtin_copysign(__builtin_isinf(x) ? 0 : x - __builtin_trunc(x), x);
}
static __inline__ float __looplift_modff(float x, float *whole) {
  *whole = __builtin_truncf(x);
  return __builtin_copysignf(__builtin_isinf(x) ? 0 : x - __builtin_truncf(x), x);
}

static __inline__ double __looplift_frexp(double x, int *power) {
  const int exponent = x != 0 && __builtin_isfinite(x) ? __builtin_ilogb(x) + 1 : 0;
  *power = exponent;
  return __builtin_scalbn(x, -exponent);
}
static __inline__ float __looplift_frexpf(float x, int *power) {
  return (float)__looplift_frexp(x, power);
}

static __inline__ double __looplift_remquo(double x, double y, int *quotient) {
  const double unit = __builtin_fabs(y), part = __builtin_fmod(__builtin_fabs(x), 8 * unit);
  const double turns = __builtin_rint(part / unit - __builtin_remainder(part, unit) / unit);
  if (!__builtin_isnan(turns)) *quotient = (x < 0) != (y < 0) ? -(int)turns : (int)turns;
  return __builtin_remainder(x, y);
}
static __inline__ float __looplift_remquof(float x, float y, int *quotient) {
  return (float)__looplift_remquo(x, y, quotient);
}

static __inline__ void __looplift_sincos(double x, double *sine, double *cosine) {
  *sine = __builtin_sin(x);
  *cosine = __builtin_cos(x);
}
static __inline__ void __looplift_sincosf(float x, float *sine, float *cosine) {
  *sine = __builtin_sinf(x);
  *cosine = __builtin_cosf(x);
}

static __inline__ int __looplift_isgreater(double x, double y) { return x > y; }
static __inline__ int __looplift_isgreaterequal(double x, double y) { return x >= y; }
static __inline__ int __looplift_isless(double x, double y) { return x < y; }
static __inline__ int __looplift_islessequal(double x, double y) { return x <= y; }
static __inline__ int __looplift_islessgreater(double x, double y) { return x < y || x > y; }
static __inline__ int __looplift_isunordered(double x, double y) { return x != x || y != y; }

/* Bits */

static __inline__ int __looplift_clzl(unsigned long bits) {
  bits |= bits >> 1, bits |= bits >> 2, bits |= bits >> 4;
  bits |= bits >> 8, bits |= bits >> 16, bits |= bits >> 32;
  return __builtin_popcountl(~bits);
}
static __inline__ int __looplift_clzll(unsigned long bits) { return __looplift_clzl(bits); }
static __inline__ int __looplift_clz(unsigned bits) { return __looplift_clzl(bits) - 32; }

static __inline__ int __looplift_ffsl(unsigned long bits) {
  return bits == 0 ? 0 : __builtin_ctzl(bits) + 1;
}
static __inline__ int __looplift_ffsll(unsigned long bits) { return __looplift_ffsl(bits); }
static __inline__ int __looplift_ffs(unsigned bits) { return __looplift_ffsl(bits); }

static __inline__ int __looplift_parityl(unsigned long bits) {
  return __builtin_popcountl(bits) & 1;
}
static __inline__ int __looplift_parityll(unsigned long bits) { return __looplift_parityl(bits); }
static __inline__ int __looplift_parity(unsigned bits) { return __looplift_parityl(bits); }

static __inline__ unsigned short __looplift_bswap16(unsigned short bits) {
  return (unsigned short)(bits << 8 | bits >> 8);
}
static __inline__ unsigned __looplift_bswap32(unsigned bits) {
  return bits << 24 | (bits & 0xff00) << 8 | (bits >> 8 & 0xff00) | bits >> 24;
}
static __inline__ unsigned long __looplift_bswap64(unsigned long bits) {
  return (unsigned long)__looplift_bswap32((unsigned)bits) << 32 |
         __looplift_bswap32((unsigned)(bits >> 32));
}
