// Operators whose result C defines for every value that the test passes: integers
// within 1000 of zero, cast to the parameter's type, and moderate floats.

uint64_t euclid(uint64_t a, uint64_t b) { while (b) { uint64_t t = a % b; a = b; b = t; } return a; }
double damp(double x, double y) { return x * sin(y); }
double clip(double x, double most) { return x > most ? most : x < -most ? -most : x; }

// Promotions and conversions.
int narrow_sum(uint8_t a, int8_t b) { return a + b; }
int64_t mixed_signs(unsigned a, int b) { return a + b; }
int64_t wide_signed(unsigned a, long b) { return a - b; }
bool mixed_less(int a, unsigned long long b) { return a < b; }
int complement(uint8_t a, uint16_t b) { return ~a + -b + +a; }
short wraps(short a, unsigned char b) { a *= 1000; b += 200; return a + b; }
double float_stays(float a, int64_t b) { return a / 3 + (b ? a / b : 0.1f); }
double truncates(double a, int b) { b *= a; b /= 1.5; return b + (int)a / 2; }
int truths(double a, int b) { bool p = a, q = b & 256; p += q; return p + q + !a + !!b + (a < b) * 4; }
double branches_unify(int a, unsigned b) { return (a > 0 ? a : b) + (b & 1 ? -1 : 1u) + (a ? 1 : 0.5f); }
int64_t literals(int a) { return (a < 0x80000000) + 2 * (a < 2147483648) + 4 * (a < 1u) + 8 * (a < 1L) + 16 * (a < 1uLL) + 32 * 017; }
double float_literals(double a) { return a * .1f + 1e2 + 0x1.8p1 + 3. + 1E-1F; }
int64_t limits(int a) { return (UINT8_MAX + a) + (UINT32_MAX + a) + (a < INT_MIN) + INT16_MIN + (INT64_C(1) << 40); }
int divides(int a, int b) { return b == 0 ? 0 : a / b * 1000 + a % b; }
int64_t shifts(uint8_t a, uint64_t n) { return (a << (n & 15)) + (-a >> (n & 7)) + (1u << n % 32); }
int bits(int a, int b) { a ^= b; a |= 8; a &= ~2; b &= 63; b <<= 3; b >>= 1; b %= 7; return a & b | a ^ b; }
int foregone(unsigned a, uint8_t b) { return (a >= 0) + 2 * (b < 300) + 4 * (b == -1) + 8 * (a == a) + 16 * ((a < b) == 2) + 32 * (b > 254); }

// Side effects.
int counts(int a, int b) { int c = a++; c += --b; c -= b--; return c * 100 + ++a + b; }
int short_circuits(int a, int b) { int n = 0; if (a > 0 && ++n && b++ > 0 || (n += 10) < a) n += 100; return n + b; }
int lazy_choice(int a, int b) { int c = a > b ? a++ : b > 2 ? b-- : (a = 7); return a + 10 * b + 100 * c; }
int commas(int a, int b) { int c = (a += b, b = a * 2, a + b); (void)a; return a = b = c + 1, a + b; }
int bool_steps(bool a, float b) { a++; b++; a--; return a + b; }

// Control.
int skips(int a, int b) {
  int sum = 0;
  for (int i = 0, j = 9; i < 20; i++, j--) {
    if (i == a) continue;
    if (j == b) break;
    sum += i;
  }
  return sum;
}
int nests(int a, int b) {
  int sum = 0, i;
  for (i = 0; i < 6; ++i) {
    int j = 0;
    do {
      if (j == a) continue;
      if (i + j == b) break;
      sum += i * j;
    } while (++j < 4);
    if (sum & 1) continue;
    sum++;
  }
  return sum + i;
}
int effects_in_test(int a, int b) { int n = 0; while (a-- > b && n < 50) { if (a % 3) continue; n++; } return n * 7 + a; }
int forever(int a) { for (;;) { if (a++ % 5) continue; return a; } }
int once(int a) { do { if (a > 2) break; a = -a; } while (0); do return a; while (1); }
int shadows(int a, int b) { { int a = b + 1; { int b = a * 2; a += b; } b = a; } for (int b = 0; b < 2; b++) a++; return a * 100 + b; }
int unused(int a, int b, int c) { int d = a * 2, e; b = 3; e = d; if (c) { d++; } return a; a++; }
double chain(double x) { if (x < -1) return 1; else if (x < 0) return 2; else if (x) return 3; else return 4; }
int cases(int a, int b) {
  int sum = 0;
  switch (a) {
    case 0: sum += 1;
    case 1: case -1: sum += 10; break;
    default: sum += 100;
    case 1 + 1: if (b > 2) break; sum += 1000;
    case INT8_MAX: return -sum;
    case 256: ;
  }
  return sum + b;
}
int all_return(uint8_t a) { switch (a++) { case 255: return a; case -1: return 7; default: return 2 * a; case 3: { return 9; } } }
int no_default(long a, unsigned b) { switch (a) { case 5: a = 50; } switch (b) case -1: return 1; switch (b) {} switch (a > 1) default: a++; return a; }
int shared_scope(int a) { switch (a & 3) { int t; case 0: t = 4; int u = 2; a += u; case 1: u = t = 3; return a * t + u; } return a; }
int switch_in_loop(int a, int b) {
  int sum = 0;
  for (int i = 0; i < 9; i++) {
    switch ((i + a) % 4) {
      case 0: continue;
      case 1: switch (b & 1) { case 0: continue; default: sum += 3; break; } sum *= 2; break;
      case 2: for (int j = 0; j < 4; j++) { if (j == b) break; if (j == a) continue; sum += j; }
    }
    if (sum > 90) break;
    sum += i;
  }
  return sum;
}

// Calls.
static inline float half(float x);
double calls(double x, int8_t n) { return half(x) + euclid(n, 12) + (clip)(n, 2.5); }
static inline float half(const float x) { return x / 2; }
double roundings(double x) { return round(x) + 10 * rint(x) + 100 * lround(x) + floor(x) + ceilf(x) + trunc(x) + llrint(x) + nearbyint(x); }
double analysis(double x, double y) { return pow(fabs(x), 0.5) + atan2(x, y) + hypot(x, 1) + fmax(x, y) + fdim(x, y) + cbrt(x) + erf(y) + M_PI; }
double remainders(double x, double y) { return fmod(x, 2) + remainder(y, 2) + copysign(1, y) + ldexp(x, y / 100) + (x ? ilogb(x) : 0); }
int classes(float x, double y) { return !!isnan(x / y) + 2 * !!isinf(x / y) + 4 * !!isfinite(x) + 8 * !!signbit(y) + 16 * isless(x, y) + 32 * (y < INFINITY); }
long magnitudes(int a, long b) { return abs(a) + labs(b) + abs(b / 2.5); }
double rounding_errors(double x, float y) { double p = x * 0.1; return fma(x, 0.1, -p) + fmaf(y, 0.1f, -(y * 0.1f)) + fma(2, 3, -6); }
int more_classes(float x, double y) {
  int bits = !!isnormal(x) + 2 * !!isnormal(x * 1e-40f) + 4 * isunordered(x / y, 1.0) + 8 * islessgreater(x / y, 1.0);
  switch (fpclassify(x / y * 1e-308)) {
    case FP_NAN: return bits + 100;
    case FP_INFINITE: return bits + 200;
    case FP_ZERO: return bits + 300;
    case FP_SUBNORMAL: return bits + 400;
    case FP_NORMAL: return bits + 500;
  }
  return -1;
}
