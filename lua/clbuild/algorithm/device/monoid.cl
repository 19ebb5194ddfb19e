// The ways of combining elements. Each has a type Total, and:
//   lift(value, i)      one element as a Total
//   combine(x, y)       associative
//   neutral(identity)   the Total of nothing
//   lower(total)        the answer, as a RESULT

#define operate clbuild_operate

#ifdef LANES_OF_VALUE
#define PASTE(a, b) a##b
#define CONVERT(T, value) PASTE(convert_, T)(value)
#define ANY(test) any(test)
#else
#define CONVERT(T, value) (T)(value)
#define ANY(test) (test)
#endif

// Mesa 22 and Oclgrind give wrong values for a struct with padding, so no Total has any.
#if VALUE_BYTES == 8
#define VALUE_BESIDE_LONG VALUE value
#define VALUE_AND_FLAG VALUE value; long is_something
#elif VALUE_BYTES == 4
#define VALUE_BESIDE_LONG VALUE value; int spare
#define VALUE_AND_FLAG VALUE value; int is_something
#else
#define VALUE_BESIDE_LONG int value, spare
#define VALUE_AND_FLAG int value, is_something
#endif

#if defined(JOIN)

// Runs of elements, each of which begins where STARTS(i): how many have begun, and the last one's total.
typedef struct {
    VALUE_BESIDE_LONG;
    long starts;
} Total;
static inline Total combine(Total x, Total y) {
    Total both = {y.starts ? y.value : JOIN(x.value, y.value), .starts = x.starts + y.starts};
    return x.starts < 0 ? y : y.starts < 0 ? x : both;
}
static inline Total neutral(VALUE identity) { return (Total){identity, .starts = -1}; }
static inline RESULT lower(Total total) { return total.starts; }
#define JOINS(before, i) !STARTS(i)
#define LIFTED(i) ((Total){ELEMENT(i), .starts = STARTS(i)})

#elif defined(ADD)

// Integers are added unsigned, where overflow wraps.
typedef ADD Total;
static inline Total lift(VALUE value, long i) { return CONVERT(ADD, value); }
static inline Total combine(Total x, Total y) { return x + y; }
static inline Total neutral(VALUE identity) { return (Total)0; }
static inline RESULT lower(Total total) { return CONVERT(RESULT, total); }

#elif defined(ADD_COMPENSATED)

// Without doubles: s0 is a sum, and s1 what rounding has dropped from it. s2 and s3 are the same for the
// values above 2^80, divided by 2^160 so that no sum of them or of their squares overflows.
#if LANES_OF_VALUE == 3
typedef float4 Real; // three lanes have padding
#define AS_REAL(value) (Real)(convert_float3(value), 0)
#define AS_RESULT(real) (real).s012
#else
typedef ADD_COMPENSATED Real;
#define AS_REAL(value) CONVERT(ADD_COMPENSATED, value)
#define AS_RESULT(real) (real)
#endif
#ifdef LANES_OF_VALUE
typedef struct {
    Real s0, s1, s2, s3;
} Total;
#define TOTAL(a, b, c, d) ((Total){a, b, c, d})
#else
typedef float4 Total;
#define TOTAL(a, b, c, d) ((Total)(a, b, c, d))
#endif
static inline Total lift(VALUE value, long i) {
    Real zero = 0;
#if IS_FLOAT
    Real own = AS_REAL(value), large = own * 0x1p-80f;
    return TOTAL(fabs(large) > 1 ? zero : own, zero, fabs(large) > 1 ? large * 0x1p-80f : zero, zero);
#elif IS_LONG
    VALUE low = value & (VALUE)0xFFFF, middle = value & (VALUE)0xFFFFFF0000;
    Real high = AS_REAL(value - middle - low), sum = high + AS_REAL(middle);
    return TOTAL(sum, (high - sum) + AS_REAL(middle) + AS_REAL(low), zero, zero);
#else
    VALUE low = value & (VALUE)0xFF;
    return TOTAL(AS_REAL(value - low), AS_REAL(low), zero, zero);
#endif
}
static inline Real dropped(Real x, Real y, Real before) {
    Real sum = x + y, y_kept = sum - x;
    return isfinite(sum) ? before + ((x - (sum - y_kept)) + (y - y_kept)) : (Real)0;
}
static inline Total combine(Total x, Total y) {
    return TOTAL(x.s0 + y.s0, dropped(x.s0, y.s0, x.s1 + y.s1), x.s2 + y.s2, dropped(x.s2, y.s2, x.s3 + y.s3));
}
static inline Total neutral(VALUE identity) { return TOTAL((Real)0, (Real)0, (Real)0, (Real)0); }
static inline RESULT lower(Total total) {
    return AS_RESULT((total.s0 + total.s1) + (total.s2 + total.s3) * 0x1p80f * 0x1p80f);
}

#elif defined(MOMENTS)

// A variance in one pass: the sums of the deviations from a centre, and of their squares. The centre is
// one of the values, near their mean, so little cancels however far they are from zero.
typedef struct {
    double centre, sum, squares, count;
} Total;
// A 64-bit integer may have more digits than a double, so its last ones come in after the others cancel.
static inline double deviation_of(VALUE value, double centre) {
#if IS_LONG
    return ((double)(value - (value & 0x7FF)) - centre) + (int)(value & 0x7FF);
#else
    return value - centre;
#endif
}
// Cheaper than `combine`, but it never moves the centre, so it is for short runs.
static inline Total extend(Total total, VALUE value) {
    double centre = total.count == 0 ? value : total.centre, deviation = deviation_of(value, centre);
    return (Total){centre, total.sum + deviation, total.squares + deviation * deviation, total.count + 1};
}
// It keeps the centre that gives the smaller squares, which is the one nearer to the mean of both.
static inline Total combine(Total x, Total y) {
    double gap = y.centre - x.centre, x_sum = x.sum - x.count * gap, y_sum = y.sum + y.count * gap;
    double around_x = x.squares + (y.squares + gap * (y.sum + y_sum));
    double around_y = y.squares + (x.squares - gap * (x.sum + x_sum));
    bool keeps_x = around_x <= around_y;
    return (Total){keeps_x ? x.centre : y.centre, keeps_x ? x.sum + y_sum : x_sum + y.sum,
                   keeps_x ? around_x : around_y, x.count + y.count};
}
static inline Total neutral(VALUE identity) { return (Total){0, 0, 0, 0}; }
static inline RESULT lower(Total total) { return total.squares; }

#elif defined(BOUNDS)

// The least and the greatest of integers. The second is kept as the least of their complements.
typedef RESULT Total;
static inline Total lift(VALUE value, long i) { return (Total)(value, (VALUE)~value); }
static inline Total combine(Total x, Total y) { return min(x, y); }
static inline Total neutral(VALUE identity) { return (Total)identity; }
static inline RESULT lower(Total total) { return (Total)(total.s0, (VALUE)~total.s1); }

#elif defined(BEATS)

// BEATS is < or >. NaN beats every number, and -0 is less than +0.
static inline bool beats(VALUE x, VALUE y) {
#if IS_FLOAT
    return (x BEATS y) | (isnan(x) & !isnan(y)) | ((x == y) & (signbit(y) BEATS signbit(x)));
#else
    return x BEATS y;
#endif
}

// An integer that is greater for a value that beats another.
static inline RANK rank_of(VALUE x) {
#if IS_FLOAT
    RANK most = sizeof x == 8 ? LONG_MAX : INT_MAX, bits = AS_RANK(x);
    RANK ordered = bits < 0 ? bits ^ most : bits;
    return (bits & most) > AS_RANK((VALUE)INFINITY) ? most : 1 BEATS 0 ? ordered : ~ordered;
#else
    return 1 BEATS 0 ? x : ~x;
#endif
}

#if WANTS_POSITION
typedef struct {
    VALUE_BESIDE_LONG;
    long index;
} Total;
static inline Total lift(VALUE value, long i) { return (Total){value, .index = i}; }
static inline Total combine(Total x, Total y) {
    return beats(y.value, x.value) || (!beats(x.value, y.value) && y.index < x.index) ? y : x;
}
static inline Total neutral(VALUE identity) { return (Total){identity, .index = LONG_MAX}; }
static inline RESULT lower(Total total) { return total.index + 1; }
#else
typedef VALUE Total;
static inline Total lift(VALUE value, long i) { return value; }
static inline Total combine(Total x, Total y) { return beats(y, x) ? y : x; }
static inline Total neutral(VALUE identity) { return identity; }
static inline RESULT lower(Total total) { return total; }
#endif

#else

#if HAS_IDENTITY
#define JOINS(before, i) true
typedef VALUE Total;
static inline Total lift(VALUE value, long i) { return value; }
static inline Total combine(Total x, Total y) { return operate(x, y); }
static inline Total neutral(VALUE identity) { return identity; }
static inline RESULT lower(Total total) { return total; }
#else
#define JOINS(before, i) (before).is_something
// Any operation has an identity once "nothing" is added to its values.
typedef struct {
    VALUE_AND_FLAG;
} Total;
static inline Total lift(VALUE value, long i) { return (Total){value, 1}; }
static inline Total combine(Total x, Total y) {
    return !x.is_something ? y : !y.is_something ? x : (Total){operate(x.value, y.value), 1};
}
static inline Total neutral(VALUE identity) { return (Total){identity, 0}; }
static inline RESULT lower(Total total) { return total.value; }
#endif

#endif

#ifndef LIFTED
#define LIFTED(i) lift(ELEMENT(i), i)
#endif
