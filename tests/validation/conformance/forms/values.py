"""The values that operands take: edges, ties, and ranges for random ones."""
import math
from fractions import Fraction

BLOCK = 64  # threads per block, unless a form says otherwise
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52),  # exponent, mantissa bits
          "tf32": (8, 10), "e4m3": (4, 3), "e5m2": (5, 2)}
INTS = ["u16", "s16", "u32", "s32", "u64", "s64"]
BITS = ["b16", "b32", "b64"]
ROUND = [".rn", ".rz", ".rm", ".rp"]
ROUND_INT = [".rni", ".rzi", ".rmi", ".rpi"]
FTZ, SAT = ["", ".ftz"], ["", ".sat"]
FLOAT_COMPARES = ["eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu", "gtu", "geu", "num", "nan"]
TWO = Fraction(2)

pools, tuples = {}, {}


def width(t):
    return 1 + sum(FLOATS[t]) if t in FLOATS else int(t[1:])


def bias(t):
    return (1 << FLOATS[t][0] - 1) - 1


def encode(t, x):
    """The bits of x in float format t, rounded to nearest."""
    e, m = FLOATS[t]
    x = Fraction(x)
    if x <= 0:
        return 0 if x == 0 else 1 << e + m | encode(t, -x)
    exponent = x.numerator.bit_length() - x.denominator.bit_length()
    exponent = max(exponent - (x < TWO ** exponent), 1 - bias(t))
    return min((exponent + bias(t) - 1 << m) + round(x / TWO ** (exponent - m)), (1 << e) - 1 << m)


def pool(name, bits, rule, edges):
    pools[name] = (bits, rule, list(dict.fromkeys(v & (1 << bits) - 1 for v in edges)))
    return name


def int_edges(n):
    top = 1 << n - 1
    edges = [0, 1, -1, top, top - 1, 2, -2, top + 1, 1 << n // 2, (1 << n // 2) - 1, 3, -3, 7,
             0x5555555555555555, 0xAAAAAAAAAAAAAAAA, top >> 1]
    for k in (7, 8, 15, 16, 23, 24, 31, 32):
        if k < n:
            edges += [(1 << k) - 1, 1 << k, -(1 << k), -(1 << k) - 1]
    return edges


def float_specials(t):
    """0, -0, NaN, inf, -inf, the smallest denormal and the largest one negated."""
    e, m = FLOATS[t]
    sign, inf = 1 << e + m, (1 << e) - 1 << m
    return [0, sign, inf | 1 << m - 1, inf, sign | inf, 1, sign | (1 << m) - 1]


def float_edges(t):
    m = FLOATS[t][1]
    zero, sign, nan, inf, minus_inf, tiny, denormal = float_specials(t)
    one, normal = encode(t, 1), 1 << m
    return [zero, sign | one, inf, nan, sign, tiny, one + 1, minus_inf, denormal, inf - 1, normal, one,
            encode(t, 0.5), sign | inf - 1, encode(t, TWO ** (-m - 1)), encode(t, 3), inf | 1, sign | sign - 1,
            sign | tiny, normal - 1, sign | normal, normal + 1, normal >> 1, one - 1, sign | one + 1,
            *(encode(t, x) for x in (2, -2, 4, 0.25, -0.5, 1.5, 10, 0.1, Fraction(1, 3), math.pi))]


def float_pool(name, t, rule, low, high, edges):
    """Random values have exponents low..high; the rule `float` also strays over the whole range."""
    low, high = max(low + bias(t), 0), min(high + bias(t), 2 * bias(t))
    return pool(name, width(t), f"{rule} {FLOATS[t][1]} {low} {high}", edges)


def around(t, values):
    """Each value with both signs, and its two neighbours in format t."""
    sign = 1 << width(t) - 1
    codes = [encode(t, x) for x in values]
    return [s | c + d for c in codes if 0 < c < float_specials(t)[3] for s in (0, sign) for d in (0, 1, -1)]


def conversion_pool(dst, src):
    """Values of type src on the ties and range limits of type dst (`int`: any whole number)."""
    name = f"{src}_to_{dst}"
    if src not in FLOATS:
        n = max(width(src), 16)  # 8-bit sources sit in 16-bit registers whose upper half is to be ignored
        if dst not in FLOATS:
            return f"i{n}"
        m = FLOATS[dst][1]
        ties = [(1 << k) + (j << k - m - 1) + d for k in (m + 1, n - 2, n - 1) if m < k < n
                for j in (1, 3) for d in (0, 1, -1)]
        return pool(f"i{n}_to_{dst}", n, "int", int_edges(n) + ties + [-v for v in ties] + [65504, 65519, 65520])
    if dst not in FLOATS:
        n = FLOATS[src][1] if dst == "int" else width(dst)
        half = Fraction(1, 2)
        limits = [half, 1, 3 * half, 5 * half] + [2 ** k + d for k in (n - 1, n) for d in (0, -half, -1, half)]
        return float_pool(f"{src}_to_int{n}", src, "float", -2, n, float_edges(src) + around(src, limits))
    m = FLOATS[dst][1]
    ulp, tiny, normal = TWO ** -m, TWO ** (1 - bias(dst) - m), TWO ** (1 - bias(dst))
    top, largest = (TWO ** 8, 2 - 2 * ulp) if dst == "e4m3" else (TWO ** bias(dst), 2 - ulp)
    limits = [1 + ulp / 2, 1 + 3 * ulp / 2, 2 - ulp / 2, tiny / 2, tiny, 3 * tiny / 2, normal - tiny / 2,
              normal - tiny / 4, normal, top * largest, top * (largest + ulp / 2), top * 2]
    return float_pool(name, src, "float", -bias(dst) - m - 1, bias(dst) + 1, float_edges(src) + around(src, limits))


def rounding_tuples(t):
    """Ties, cancellation, overflow and underflow by a hair, and cases that expose double rounding."""
    m = FLOATS[t][1]
    u, normal, top = TWO ** -m, TWO ** (1 - bias(t)), TWO ** bias(t)
    tiny, largest = normal * u, top * (2 - u)
    pairs = [(1, u / 2), (1 + u, u / 2), (1, u / 2 * (1 + u)), (1, -u / 4), (1, tiny), (largest, top * u / 2),
             (largest, top * u / 4), (normal * (1 + u), -normal), (1 + u, 1.5), (1 + 3 * u, 1.5), (1 + u, 1 + u),
             (1 + u, 1 - u), (normal, 1 - u / 2), (normal * (1 + u), 1 - u), (normal, 1 + u), (tiny, 0.5),
             (3 * tiny, 0.5), (3 * tiny, 2), (largest, 1 + u), (largest, 1 - u / 2), (1, 3), (normal * 2 - tiny, 2)]
    triples = [(1 + u, 1 + u, -1 - 2 * u), (1 + u, 1 - u, -1), (1 + u, 1.5, tiny), (1 + u, 1.5, -tiny),
               (1 + 3 * u, 1.5, normal), (1 + 3 * u, 1.5, -normal), (1 + u, u / 2 * (1 - u), 1 + u),
               (largest, 2, -largest), (largest, 1, top * u / 2), (tiny, 0.5, 0), (tiny, 0.5, tiny), (3, 2, -6),
               (normal, -u / 4, normal), (normal, -u / 2, normal), (normal, 0.5, normal), (tiny, tiny, 1),
               (tiny, -tiny, 1), (tiny, -tiny, 0), (normal * (1 + u), 1 - u, 0), (0.5, 0.5, 0.25)]
    tuples[t + "_pairs"] = [encode(t, x) for a, b in pairs for x in (a, b, -a, -b, a, -b)]
    tuples[t + "_triples"] = [encode(t, x) for a, b, c in triples for x in (a, b, c, -a, b, -c)]


def define_pools():
    for n in (8, 16, 32, 64):
        edges = [v & (1 << n) - 1 for v in int_edges(n)]
        pool(f"i{n}", n, "int", edges)
        if n > 8:
            pool(f"nonzero{n}", n, f"bounded {n}", [v for v in edges if v])
            pool(f"positive{n}", n, f"bounded {n - 1}", [v for v in edges if 0 < v < 1 << n - 1])
    pool("pred", 32, "pick", [0, 1])
    pool("shift", 32, "range 0 70", [0, 1, 31, 32, 33, -1, 15, 16, 17, 63, 64, 65, 256, 257, 1 << 31, 255, 8, 0x10001])
    pool("field", 32, "range 0 70", [0, 31, 32, 1, 255, 63, 64, 8, 33, 128, 16])
    pool("lane", 32, "range 0 31", [0, 31, 1, 16, 15, 2, 4, 8])
    pool("signed_lane", 32, "range -12 12", [0, 1, -1, 2, -2, 32, -32, 31, -31])
    pool("shuffle_control", 32, "range 0 8191", [0x1F, 0, 0x101F, 0x1000, 0x181F, 0x1800, 0x1C1F, 0x1E1F, 7, 0x1005])
    pool("offset", 32, "range 0 15", range(16))
    for t in ("f16", "bf16", "f32", "f64"):
        spread = FLOATS[t][1] // 4 + 2
        float_pool(t, t, "float", -spread, spread, float_edges(t))
        rounding_tuples(t)
        powers = [0.5, 1, 2, 10, bias(t) - 1, bias(t) + 2, bias(t) + FLOATS[t][1] + 3]
        float_pool(t + "_power", t, "float", -4, FLOATS[t][0] - 1, float_edges(t) + around(t, powers))
    angles = [math.pi * k / 4 for k in range(1, 8)] + [1, 6.28]
    float_pool("angle", "f32", "window", -5, 1, float_specials("f32") + around("f32", angles))
    float_pool("wide_angle", "f32", "window", 2, 7, around("f32", [7, 10 * math.pi, 100, 314]))
    for t in FLOATS:  # multiples of 1/2 up to 4: every sum of products in a matrix form is exact
        values = [k * s for k in (1, 2, 3, 4, 0.5, 1.5) for s in (1, -1)] + [0]
        code = "f32" if t == "tf32" else t
        pool("small_" + code, width(code), "pick", [encode(code, x) for x in values])
    pool("small_i32", 32, "range -100000 100000", [0, 1, -1])
