"""Forms that compute on one thread's registers."""
from itertools import product

from .kernel import arithmetic, form, result, same_type, simple, source, vector
from .values import (
    BITS,
    FLOAT_COMPARES,
    FLOATS,
    FTZ,
    INTS,
    ROUND,
    ROUND_INT,
    SAT,
    around,
    conversion_pool,
    float_pool,
    float_specials,
    pool,
    pools,
    tuples,
    width,
)


def integer_forms():
    for t in INTS:
        n, signed = width(t), t[0] == "s"
        for op in ("add", "sub", "mul.lo", "mul.hi", "min", "max"):
            same_type(op, t, 2)
        for op in ("mad.lo", "mad.hi", "sad"):
            same_type(op, t, 3)
        simple(f"div.{t}", f"b{n}", [f"i{n}", f"nonzero{n}"])
        simple(f"rem.{t}", f"b{n}", [f"positive{n}"] * 2 if signed else [f"i{n}", f"nonzero{n}"])
        if signed:
            same_type("abs", t, 1, cases=128)
            same_type("neg", t, 1, cases=128)
        if n < 64:
            simple(f"mul.wide.{t}", f"b{2 * n}", [f"i{n}"] * 2)
            simple(f"mad.wide.{t}", f"b{2 * n}", [f"i{n}", f"i{n}", f"i{2 * n}"])
    for op, arity in (("add.sat", 2), ("sub.sat", 2), ("mad.hi.sat", 3), ("mad24.hi.sat", 3), ("min.relu", 2),
                      ("max.relu", 2)):
        same_type(op, "s32", arity)
    for half, t in product(("lo", "hi"), ("u32", "s32")):
        same_type(f"mul24.{half}", t, 2)
        same_type(f"mad24.{half}", t, 3)
    for op in [f"{o}.{t}" for o in ("add", "min", "max") for t in ("u16x2", "s16x2")] + ["min.relu.s16x2", "max.relu.s16x2"]:
        simple(op, "b32", ["i16*2"] * 2)
    for op, a, b in product(("dp4a", "dp2a.lo", "dp2a.hi"), ("u32", "s32"), ("u32", "s32")):
        simple(f"{op}.{a}.{b}", "b32", ["i8*4" if op == "dp4a" else "i16*2", "i8*4", "i32"])
    for text in ("add.s32 %d0, %a0, -1", "sub.s32 %d0, 5, %a0", "mul.lo.s32 %d0, %a0, 0x9E3779B1",
                 "mul.hi.u32 %d0, %a0, 4294967291U", "div.s32 %d0, %a0, -7", "div.u32 %d0, %a0, 10",
                 "and.b32 %d0, %a0, 0777", "xor.b32 %d0, %a0, 0b1011", "max.s32 %d0, %a0, -2147483648",
                 "add.s64 %d0, %a0, -4294967297", "and.b64 %d0, %a0, -4", "shr.s64 %d0, %a0, 63",
                 "add.s16 %d0, %a0, -300"):
        opcode = text.split()[0]
        form(f"{opcode} immediate", text + ";", ["i" + opcode[-2:]], ["b" + opcode[-2:]], cases=128)


def carry_forms():
    for t in ("u32", "s32", "u64", "s64"):
        i, b, u = source(t), result(t), f"u{width(t)}"
        for op in ("add", "sub", "mad.lo", "mad.hi"):
            base, _, half = op.partition(".")
            arity, chained = (3, f"madc.{half}") if half else (2, base + "c")
            operands = ", ".join(f"%a{k}" for k in range(arity))
            # The flag goes in and comes out through instructions of the same family (carry or borrow).
            flag = "selp.u32 %r0, 1, 0, %a{0}; " + ("sub.cc.u32 %r0, 0, %r0;" if op == "sub" else "add.cc.u32 %r0, %r0, -1;")
            flag, read = flag.format(arity), ("subc" if op == "sub" else "addc") + ".u32 %r1, 0, 0; setp.ne.u32 %d1, %r1, 0;"
            form(f"{op}.cc.{t}", f"{op}.cc.{t} %d0, {operands}; {read}", [i] * arity, [b, "pred"], cases=192)
            form(f"{chained}.{t}", f"{flag} {chained}.{t} %d0, {operands};", [i] * arity + ["pred"], [b], cases=192)
            form(f"{chained}.cc.{t}", f"{flag} {chained}.cc.{t} %d0, {operands}; {read}", [i] * arity + ["pred"],
                 [b, "pred"], cases=192)
        if t == u:
            form(f"double-width multiply {t}",
                 f"""mul.lo.{t} %d0, %a0, %a2; mul.hi.{t} %d1, %a0, %a2; mad.lo.cc.{t} %d1, %a1, %a2, %d1;
                 madc.hi.{t} %d2, %a1, %a2, 0; mad.lo.cc.{t} %d1, %a0, %a3, %d1; madc.hi.cc.{t} %d2, %a0, %a3, %d2;
                 addc.{t} %d3, 0, 0; mad.lo.cc.{t} %d2, %a1, %a3, %d2; madc.hi.{t} %d3, %a1, %a3, %d3;""",
                 [i] * 4, [b] * 4, cases=128)


def bit_forms():
    for t in BITS + ["pred"]:
        for op in ("and", "or", "xor"):
            same_type(op, t, 2, cases=64)
        same_type("not", t, 1, cases=64)
    for t in BITS:
        same_type("cnot", t, 1, cases=64)
        simple(f"shl.{t}", t, [source(t), "shift"], cases=512)
    for t in BITS + INTS:
        simple(f"shr.{t}", result(t), [source(t), "shift"], cases=512)
    for t in ("b32", "b64"):
        simple(f"popc.{t}", "b32", [source(t)], cases=128)
        simple(f"clz.{t}", "b32", [source(t)], cases=128)
        same_type("brev", t, 1, cases=128)
        simple(f"bfi.{t}", t, [source(t), source(t), "field", "field"], cases=512)
    for t in INTS[2:]:
        simple(f"bfind.{t}", "b32", [source(t)], cases=128)
        simple(f"bfind.shiftamt.{t}", "b32", [source(t)], cases=128)
        simple(f"bfe.{t}", result(t), [source(t), "field", "field"], cases=512)
    simple("fns.b32", "b32", ["i32", "lane", "signed_lane"], cases=512)
    for mode in ("clamp", "wrap"):
        simple(f"bmsk.{mode}.b32", "b32", ["shift", "shift"], cases=512)
        for t in ("u32", "s32"):
            simple(f"szext.{mode}.{t}", "b32", ["i32", "shift"], cases=512)
        for direction in "lr":
            simple(f"shf.{direction}.{mode}.b32", "b32", ["i32", "i32", "shift"], cases=512)
    for mode in ("", ".f4e", ".b4e", ".rc8", ".ecl", ".ecr", ".rc16"):
        simple(f"prmt.b32{mode}", "b32", ["i32"] * 3)
    for table in (0x00, 0x01, 0x1A, 0x3C, 0x40, 0x80, 0x96, 0xB8, 0xCA, 0xE8, 0xFE, 0xFF):
        form(f"lop3.b32 {table:#04x}", f"lop3.b32 %d0, %a0, %a1, %a2, {table:#04x};", ["i32"] * 3, ["b32"], cases=64)
    for op in ("and", "or"):
        form(f"lop3.{op}.b32", f"lop3.{op}.b32 %d0|%d1, %a0, %a1, %a2, 0x80, %a3;", ["i32"] * 3 + ["pred"],
             ["b32", "pred"], cases=128)


def float_forms():
    for t in ("f32", "f64"):
        flushes, saturates = (FTZ, SAT) if t == "f32" else ([""], [""])
        for op, rounding, ftz, sat in product(("add", "sub", "mul"), [""] + ROUND, flushes, saturates):
            arithmetic(op + rounding + ftz + sat, t, 2, cases=320 if sat or not rounding else 448)
        for op, rounding, ftz, sat in product(("fma", "mad"), ROUND, flushes, saturates):
            arithmetic(op + rounding + ftz + sat, t, 3, cases=256 if sat or op == "mad" else 704)
        for (op, arity), rounding, ftz in product((("div", 2), ("sqrt", 1), ("rcp", 1)), ROUND, flushes):
            arithmetic(op + rounding + ftz, t, arity)
        for op, ftz in product(("abs", "neg"), flushes):
            same_type(op + ftz, t, 1, cases=64)
        for op, ftz, nan, xorsign in product(("min", "max"), flushes, ("", ".NaN"), ("", ".xorsign.abs")):
            if t == "f32" or not (nan or xorsign):
                same_type(op + ftz + nan + xorsign, t, 2)
        same_type("copysign", t, 2)
        for test in ("finite", "infinite", "number", "notanumber", "normal", "subnormal"):
            simple(f"testp.{test}.{t}", "pred", [t], cases=128)
    for text in ("add.rn.f32 %d0, %a0, 0f3F800001", "mul.rn.f32 %d0, %a0, 0.1", "fma.rn.f32 %d0, %a0, -2.5e-1, 0fBF800000",
                 "add.rn.f64 %d0, %a0, 0d3FF0000000000001", "mul.rn.f64 %d0, %a0, -0.1", "div.rn.f64 %d0, 1.0, %a0"):
        opcode = text.split()[0]
        form(f"{opcode} immediate", text + ";", [opcode[-3:]], [opcode[-3:]], cases=128)


def approximate_forms():
    """Error bounds are the PTX manual's, except for the f64 forms, for which it gives none."""
    for ftz in FTZ:
        for op in ("sin", "cos"):
            simple(f"{op}.approx{ftz}.f32", "f32", ["angle"], abs=2 ** -20.5)
            simple(f"{op}.approx{ftz}.f32", "f32", ["wide_angle"], "up to 100 pi", abs=2 ** -14.7)
        simple(f"ex2.approx{ftz}.f32", "f32", ["f32_power"], ulp=2)
        same_type(f"lg2.approx{ftz}", "f32", 1, abs=2 ** -22, rel=2 ** -22)
        same_type(f"rcp.approx{ftz}", "f32", 1, ulp=1)
        same_type(f"sqrt.approx{ftz}", "f32", 1, rel=2 ** -23)
        same_type(f"rsqrt.approx{ftz}", "f32", 1, rel=2 ** -22.9)
        same_type(f"div.full{ftz}", "f32", 2, ulp=2)
        divisors = float_pool("divisor", "f32", "window", -20, 20, around("f32", [1, 3, 0.1, 7]))
        simple(f"div.approx{ftz}.f32", "f32", [float_pool("dividend", "f32", "window", -60, 60, float_specials("f32")[:5]),
                                              divisors], ulp=2)
    same_type("tanh.approx", "f32", 1, rel=2 ** -11)
    upper_word = float_pool("f64_upper", "f64", "window", -1000, 1000, float_specials("f64") + around("f64", [1, 2, 3, 4]))
    simple("rcp.approx.ftz.f64", "f64", [upper_word], rel=2 ** -18)
    simple("rsqrt.approx.ftz.f64", "f64", [upper_word], rel=2 ** -18)
    same_type("rsqrt.approx", "f64", 1, rel=2 ** -22)
    for packed, lanes in (("", ""), ("x2", "*2")):
        same_type("tanh.approx", "f16" + packed, 1, abs=2 ** -10.987)
        same_type("tanh.approx", "bf16" + packed, 1, abs=2 ** -8)
        simple(f"ex2.approx.f16{packed}", "f16" + lanes, ["f16_power" + lanes], rel=2 ** -9.9)
        simple(f"ex2.approx.ftz.bf16{packed}", "bf16" + lanes, ["bf16_power" + lanes], rel=2 ** -7)


def half_forms():
    for t in ("f16", "f16x2", "bf16", "bf16x2"):
        flushes, saturates = (FTZ, SAT) if t[0] == "f" else ([""], [""])
        for op in ("add", "sub", "mul"):
            arithmetic(op, t, 2, cases=320)
            for ftz, sat in product(flushes, saturates):
                arithmetic(f"{op}.rn{ftz}{sat}", t, 2, cases=320 if sat else 448)
        for ftz in flushes:
            for clamp in saturates + [".relu"]:
                arithmetic(f"fma.rn{ftz}{clamp}", t, 3)
            for op in ("abs", "neg"):
                same_type(op + ftz, t, 1, cases=64)
            for op, nan, xorsign in product(("min", "max"), ("", ".NaN"), ("", ".xorsign.abs")):
                same_type(op + ftz + nan + xorsign, t, 2, cases=192)


def conversion_forms():
    integers = ["u8", "s8"] + INTS
    floats = ["f16", "bf16", "f32", "f64"]

    def limits(t):
        return (0, 2 ** width(t)) if t[0] == "u" else (-2 ** (width(t) - 1), 2 ** (width(t) - 1))

    def convert(modifiers, dst, src, values=None, cases=192):
        out = dst if dst in FLOATS else f"b{max(width(dst), 16)}"
        simple(f"cvt{modifiers}.{dst}.{src}", out, [values or conversion_pool(dst, src)], cases=cases)

    for dst, src in product(integers, integers):
        convert("", dst, src, cases=64)
        if limits(src)[0] < limits(dst)[0] or limits(src)[1] > limits(dst)[1]:
            convert(".sat", dst, src, cases=128)
    for dst, src, bits in (("s8", "s32", 32), ("u8", "s32", 32), ("s16", "u32", 32), ("s32", "s64", 64), ("u16", "s8", 64)):
        simple(f"cvt.{dst}.{src}", f"b{bits}", [f"i{bits}"], f"in {bits}-bit registers", cases=64)
    for f, i in product(floats, integers):
        if f == "bf16" and width(i) == 8:
            continue
        for rounding in ROUND:
            convert(rounding, f, i, cases=128)
        for rounding in ROUND_INT:
            convert(rounding, i, f)
            if f == "f32" and width(i) >= 32:
                convert(rounding + ".ftz", i, f)
        if f != "bf16" and width(i) == 32:
            convert(".rn.sat", f, i, cases=64)
            convert(".rzi.sat", i, f)
    for dst, src in product(floats, floats):
        flushes = FTZ if "f32" in (dst, src) else [""]
        saturates = [""] if "bf16" in (dst, src) else SAT
        narrows = any(d < s for d, s in zip(FLOATS[dst], FLOATS[src]))
        for rounding, ftz, sat in product(ROUND if narrows else [""] + ROUND_INT * (dst == src), flushes, saturates):
            if dst == "f16" and ftz and rounding in (".rm", ".rp"):
                continue  # the H100 does not flush a denormal source here, although the manual says so
            convert(rounding + ftz + sat, dst, src, conversion_pool("int", src) if dst == src else None)
    for dst, rounding, relu, finite in product(("f16", "bf16"), ROUND[:2], ("", ".relu"), ("", ".satfinite")):
        if relu or finite:
            convert(rounding + relu + finite, dst, "f32")
        simple(f"cvt{rounding}{relu}{finite}.{dst}x2.f32", dst + "*2", [conversion_pool(dst, "f32")] * 2)
    # tf32 keeps the upper 19 bits, so a NaN whose payload lies wholly below them is left out.
    bits, rule, edges = pools[conversion_pool("tf32", "f32")]
    pool("f32_to_tf32", bits, rule, [v for v in edges if not 0x7F800000 < v & 0x7FFFFFFF < 0x7F802000])
    for modifiers in (".rna", ".rna.satfinite", ".rn", ".rz", ".rn.relu", ".rz.relu"):
        convert(modifiers, "tf32", "f32", "f32_to_tf32")
    pool("every_byte", 8, "pick", range(256))
    for t, relu in product(("e4m3", "e5m2"), ("", ".relu")):
        simple(f"cvt.rn.satfinite{relu}.{t}x2.f32", t + "*2", [conversion_pool(t, "f32")] * 2, cases=1024)
        simple(f"cvt.rn.satfinite{relu}.{t}x2.f16x2", t + "*2", [conversion_pool(t, "f16") + "*2"], cases=512)
        simple(f"cvt.rn{relu}.f16x2.{t}x2", "f16*2", ["every_byte*2"], cases=384)
    for t in ("u16", "s16"):
        simple(f"cvt.pack.sat.{t}.s32", "b32", ["i32"] * 2)
    for t in ("u8", "s8"):
        simple(f"cvt.pack.sat.{t}.s32.b32", "b32", ["i32"] * 3)


def comparison_forms():
    def compares(t):
        if t[0] in "us":
            return FLOAT_COMPARES[:6] + ["lo", "ls", "hi", "hs"] * (t[0] == "u")
        return FLOAT_COMPARES[:2] if t in BITS else FLOAT_COMPARES

    for t in BITS + INTS + ["f32", "f64", "f16", "bf16", "f16x2", "bf16x2"]:
        ins, both = [source(t)] * 2, t not in ("f16", "bf16")
        targets, outs = ("%d0|%d1", ["pred"] * 2) if both else ("%d0", ["pred"])
        for op, ftz in product(compares(t), FTZ if t in ("f32", "f16", "f16x2") else [""]):
            if t.endswith("x2"):
                form(f"setp.{op}{ftz}.{t}", f"setp.{op}{ftz}.{t} {targets}, %a0, %a1;", ins, outs)
            else:
                simple(f"setp.{op}{ftz}.{t}", "pred", ins)
        op = "ne" if t in BITS else "lt" if t in INTS else "geu"
        if both and not t.endswith("x2"):
            form(f"setp.{op}.{t} p|q", f"setp.{op}.{t} {targets}, %a0, %a1;", ins, outs, cases=128)
        if t in ("s32", "u64", "f32", "f64", "f16", "bf16x2"):
            for combine, negate in product(("and", "or", "xor"), ("", "!")):
                opcode = f"setp.{op}.{combine}.{t}"
                form(f"{opcode} {negate}c", f"{opcode} {targets}, %a0, %a1, {negate}%a2;", ins + ["pred"], outs)

    def set_form(modifiers, dst, src, extra=()):
        out = "b32" if dst.endswith("x2") else f"b{width(dst)}"
        simple(f"set.{modifiers}.{dst}.{src}", out, [source(src)] * 2 + list(extra), cases=128)

    for dst, src in product(("u32", "s32", "f32"), BITS + INTS + ["f32", "f64"]):
        for op in compares(src) if (dst, src) in (("u32", "s32"), ("f32", "f32")) else compares(src)[1:3]:
            set_form(op, dst, src)
    for dst, src in (("f16", "f16"), ("f16", "f32"), ("f16", "s32"), ("bf16", "f32"), ("u16", "f16"), ("s32", "f16"),
                     ("u32", "bf16"), ("f16x2", "f16x2"), ("u32", "f16x2"), ("bf16x2", "bf16x2"), ("s32", "bf16x2")):
        for op in ("eq", "lt") + ("gtu",) * (src != "s32"):
            set_form(op, dst, src)
    for dst, src in (("u32", "f32"), ("f16", "f16"), ("f16x2", "f16x2")):
        set_form("le.ftz", dst, src)
    for combine, (dst, src) in product(("and", "or", "xor"), (("u32", "s32"), ("f32", "f64"), ("f16x2", "f16x2"))):
        set_form(f"gt.{combine}", dst, src, ["pred"])
    for t in BITS + INTS + ["f32", "f64"]:
        simple(f"selp.{t}", f"b{width(t)}", [source(t)] * 2 + ["pred"], cases=64)
        for ftz, selector in (("", "s32"), ("", "f32"), (".ftz", "f32")):
            form(f"slct{ftz}.{t}.{selector}", f"slct{ftz}.{t}.{selector} %d0, %a1, %a2, %a0;",
                 [source(selector), source(t), source(t)], [f"b{width(t)}"], cases=128,
                 tuples=selector_tuples(selector, width(t)))


def selector_tuples(selector, bits):
    name = f"select_{selector}_{bits}"
    tuples[name] = [x for c in pools[source(selector)][2][:20] for x in (c, 0x1111, 0x2222)]
    return name


def move_forms():
    for t in BITS + INTS + ["f32", "f64", "pred"]:
        simple(f"mov.{t}", "pred" if t == "pred" else f"b{width(t)}", [source(t)], cases=64)
    for whole, parts in ((32, 2), (64, 2), (64, 4)):
        n = whole // parts
        form(f"mov.b{whole} pack {parts}", f"mov.b{whole} %d0, {vector('a', parts)};", [f"i{n}"] * parts, [f"b{whole}"], cases=64)
        form(f"mov.b{whole} unpack {parts}", f"mov.b{whole} {vector('d', parts)}, %a0;", [f"i{whole}"], [f"b{n}"] * parts, cases=64)
    form("mov.b32 unpack to sink", "mov.b32 {_, %d0}, %a0;", ["i32"], ["b16"], cases=64)
    form("mov.b32 bytes", ".reg .b8 %b<4>; mov.b32 {%b0, %b1, %b2, %b3}, %a0; mov.b32 %d0, {%b2, %b0, %b3, %b1};",
         ["i32"], ["b32"], cases=64)
    form("mov.b128 pack and unpack", "mov.b128 %q0, {%a0, %a1}; mov.b128 {%d1, %d0}, %q0;", ["i64"] * 2, ["b64"] * 2, cases=64)
    form("vector register", ".reg .v4 .b32 %v; ld.global.v4.b32 %v, [%in]; mov.b32 %d0, %v.w; mov.b32 %d1, %v.y;",
         ["i64"] * 2, ["b32"] * 2, cases=64)
    for name in ["tid.x", "tid.y", "ntid.x", "ntid.z", "ctaid.x", "nctaid.x", "laneid", "lanemask_eq", "lanemask_lt", "lanemask_le", "lanemask_gt", "lanemask_ge"]:
        form(f"mov.u32 %{name}", f"mov.u32 %d0, %{name};", ["i32"], ["b32"], cases=128)
    form("mov.u32 WARP_SZ", "mov.u32 %d0, WARP_SZ;", ["i32"], ["b32"], cases=64)
