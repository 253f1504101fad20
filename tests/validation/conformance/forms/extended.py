"""Video instructions, sparse and warpgroup products, and results that the manual leaves open."""
from itertools import product

from .kernel import form, result, same_type, simple, vector
from .values import FLOATS, pool, pools, width


def undefined_forms():
    """What the manual leaves open, but programs meet."""
    for t in ("u32", "s32", "u64", "s64"):
        for op in ("div", "rem"):
            same_type(op, t, 2, note="of any operands")
    for op, arity in (("add.rn", 2), ("mul.rn", 2), ("fma.rn", 3), ("max", 2)):
        simple(f"{op}.f32", "b32", ["f32"] * arity, "with the bits of a NaN")


def video_forms():
    """The H100 emulates most of these. Left out, where it departs from the manual: an unsigned vadd.sat wraps, a merge
    into .h1 does not shift, and an unsigned vmad takes c as signed.
    """
    def video(text, arity=3):
        form(text.replace("%", "").replace("-", "minus "), text + ";", ["i32"] * arity, ["b32"], cases=64)

    signs = ["u32.u32.u32", "s32.s32.s32", "s32.u32.s32", "u32.s32.s32"]
    for op, t in product(("vadd", "vsub", "vabsdiff", "vmin", "vmax"), signs):
        if (op, t) != ("vadd", signs[0]):
            video(f"{op}.{t}.sat %d0, %a0, %a1", 2)
        video(f"{op}.{t}.add %d0, %a0.b1, %a1.h1, %a2")
    for t in signs[:2]:
        for second in ("min", "max"):
            video(f"vadd.{t}.{second} %d0, %a0.h0, %a1.b3, %a2")
        for op, mode in product(("vshl", "vshr"), ("clamp", "wrap")):
            video(f"{op}.{t[:7]}.u32.{mode} %d0, %a0, %a1.b0", 2)
        for modifiers in ("", ".po") + (".sat", ".shr7", ".sat.shr15") * (t == signs[1]):
            video(f"vmad.{t}{modifiers} %d0, %a0.h1, %a1.b1, %a2")
    video("vmad.s32.s32.s32 %d0, -%a0, %a1, %a2")
    video("vmad.s32.s32.s32 %d0, %a0, %a1, -%a2")
    for ways, op, t in product("24", ("vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax"), signs[:3]):
        for modifier in ("", ".sat", ".add"):
            video(f"{op}{ways}.{t}{modifier} %d0, %a0, %a1, %a2")
    video("vadd2.u32.u32.u32 %d0.h0, %a0.h21, %a1.h03, %a2")
    video("vsub4.s32.s32.s32.sat %d0.b31, %a0.b0527, %a1.b4411, %a2")
    video("vabsdiff4.u32.u32.u32.add %d0.b20, %a0, %a1, %a2")
    for ways, t, op in product(("", "2", "4"), ("u32.u32", "s32.s32"), ("eq", "lt", "ge")):
        video(f"vset{ways}.{t}.{op}{'' if ways else '.add'} %d0, %a0, %a1, %a2")


def fragment(t, bits=32):
    """The description of `bits` bits of small elements of type t."""
    name = "small_f32" if t == "tf32" else "small_" + t if t in FLOATS else "small_i32" if t == "s32" else "i8"
    lanes = bits // pools[name][0]
    return name + f"*{lanes}" * (lanes > 1)


def positions(t):
    """Metadata for a sparse A: every group of four has two different positions, in order."""
    if t == "tf32":
        return pool("whole_positions", 8, "pick", [0x44, 0x4E, 0xE4, 0xEE]) + "*4"
    groups = [a | b << 2 for b in range(4) for a in range(b)]
    return pool("positions", 8, "pick", [x | y << 4 for x in groups for y in groups]) + "*4"


def sparse_forms():
    shapes = [("f16", "f32", 16), ("f16", "f16", 16), ("f16", "f32", 32), ("bf16", "f32", 32), ("tf32", "f32", 8),
              ("tf32", "f32", 16), ("s8", "s32", 32), ("u8", "s32", 64), ("e4m3", "f32", 64), ("s4", "s32", 64),
              ("u4", "s32", 128)]
    for t, c, k in shapes:
        bits = 32 if t == "tf32" else width(t)
        n, nc = k * bits // 128, width(c) // 8
        for selector in range((8 if bits >= 16 else 4) // n):
            opcode = f"mma.sp::ordered_metadata.sync.aligned.m16n8k{k}.row.col.{c}.{t}.{t}.{c}"
            operands = ", ".join([vector("d", nc), vector("a", n), vector("a", n, n), vector("a", nc, 2 * n)])
            form(f"{opcode} {selector}", f"{opcode} {operands}, %a{2 * n + nc}, {selector};",
                 [fragment(t)] * 2 * n + [fragment(c)] * nc + [positions(t)], ["b32"] * nc, cases=64)


def warpgroup_forms():
    def wgmma(t, c, n, swizzle, flags, a_in_registers=False, selector=None, keeps=1):
        """Shared memory is 16 KiB of small values, whatever the descriptors make of them."""
        sparse = selector is not None
        k, nc = 256 // (32 if t == "tf32" else width(t)) * (1 + sparse), n * width(c) // 64
        code = ".shared .align 1024 .b8 buffer[16384]; mov.u32 %r0, buffer; mad.lo.u32 %r1, %t, 128, %r0;"
        code += "".join(f" st.shared.b64 [%r1+{8 * slot}], %a{slot};" for slot in range(16))
        code += " fence.proxy.async; bar.sync 0; shr.u32 %r0, %r0, 4; cvt.u64.u32 %x0, %r0;"
        layout = swizzle << 62 | 1024 >> 4 << 32 | 2048 >> 4 << 16
        along_depth = 32 if swizzle == 1 and "1, 1, 1" not in flags and not flags.endswith("0, 1") else 0
        code += f" add.u64 %x1, %x0, {layout | along_depth >> 4:#x}; add.u64 %x2, %x0, {layout | 4096 >> 4:#x};"
        code += "".join(f" mov.b32 %d{i}, %a20;" for i in range(nc)) + f" setp.ge.u32 %p0, %t, {0 if keeps else 128};"
        opcode = f"wgmma.mma_async{'.sp' * sparse}.sync.aligned.m64n{n}k{k}.{c}.{t}.{t}"
        operands = [vector("d", nc), vector("a", 4, 16) if a_in_registers else "%x1", "%x2"]
        operands += ["%a21", str(selector)] * sparse + ["%p0"] + [flags] * bool(flags)
        code += f""" wgmma.fence.sync.aligned; {opcode} {', '.join(operands)}; wgmma.commit_group.sync.aligned;
                wgmma.wait_group.sync.aligned 0;"""
        title = f"{opcode} swizzle {swizzle} flags {flags.replace('-', 'minus ')} keeps {keeps}"
        form(title + " from registers" * a_in_registers + f" selector {selector}" * sparse, code,
             [fragment(t, 64)] * 16 + [fragment(t)] * 4 + [fragment(c), positions(t)], [result(c) if c == "f32" else
             "f16*2" if c == "f16" else "b32"] * nc, cases=128, threads=128)

    for swizzle in range(4):
        wgmma("f16", "f32", 16, swizzle, "1, 1, 0, 0")
        wgmma("bf16", "f32", 40, swizzle, "1, 1, 1, 1")
        wgmma("tf32", "f32", 8, swizzle, "1, 1")
        wgmma("s8", "s32", 16, swizzle, "")
    wgmma("f16", "f16", 80, 1, "1, 1, 0, 1")
    wgmma("f16", "f32", 8, 1, "-1, 1, 0, 0", keeps=0)
    wgmma("f16", "f32", 16, 2, "1, -1, 1", a_in_registers=True)
    wgmma("e4m3", "f32", 8, 1, "-1, -1")
    wgmma("e5m2", "f16", 8, 0, "1, 1", a_in_registers=True)
    for swizzle, selector in ((0, 0), (1, 1), (2, 0)):
        wgmma("f16", "f32", 8, swizzle, "1, 1, 0, 0", selector=selector)
    wgmma("f16", "f32", 8, 1, "1, 1, 1", a_in_registers=True, selector=0)
    wgmma("tf32", "f32", 8, 1, "1, 1", selector=1)
    wgmma("u8", "s32", 8, 1, "", selector=0)
