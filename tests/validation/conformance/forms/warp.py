"""Forms in which threads work together or part ways."""
from itertools import product

from .kernel import form, simple, source, vector
from .values import BLOCK, FLOATS, pools, width


def warp_forms():
    # Each sets the member mask %r0; lanes outside it branch round the instruction and report zero.
    masks = {"full": "mov.b32 %r0, 0xffffffff;", "low half": "mov.b32 %r0, 0x0000ffff;",
             "even lanes": "mov.b32 %r0, 0x55555555;", "scattered": "mov.b32 %r0, 0x9c3a61d4;",
             "two halves": "setp.lt.u32 %p1, %lane, 16; selp.b32 %r0, 0x0000ffff, 0xffff0000, %p1;"}

    def masked(title, mask, instruction, ins, outs, **options):
        clear = " ".join(f"setp.ne.u32 %d{k}, 0, 0;" if t == "pred" else f"mov.{t} %d{k}, 0;" for k, t in enumerate(outs))
        form(f"{title} {mask}", f"""{masks[mask]} {clear} shr.b32 %r1, %r0, %lane; and.b32 %r1, %r1, 1;
             setp.eq.u32 %p0, %r1, 0; @%p0 bra SKIP; {instruction}
             SKIP:""", ins, outs, **options)

    for mode in ("up", "down", "bfly", "idx"):
        opcode, clamp = f"shfl.sync.{mode}.b32", 0 if mode == "up" else 0x1F
        form(f"{opcode} any control", f"{opcode} %d0|%d1, %t, %a0, %a1, -1;", ["shift", "shuffle_control"],
             ["b32", "pred"], cases=512)
        form(f"{opcode} immediate", f"{opcode} %d0, %a0, 3, {clamp}, 0xffffffff;", ["i32"], ["b32"], cases=128)
        # The source lane always stays inside the mask.
        for mask, keep, control in (("full", 31, clamp), ("low half", 15, 0x1000 | clamp),
                                    ("two halves", 15, 0x1000 | clamp), ("even lanes", 30, clamp)):
            masked(opcode, mask, f"and.b32 %r2, %a1, {keep}; {opcode} %d0|%d1, %a0, %r2, {control:#x}, %r0;",
                   ["i32", "lane"], ["b32", "pred"], cases=128)
    for mask in ("full", "scattered", "two halves"):
        for mode, negate in product(("all.pred", "any.pred", "uni.pred", "ballot.b32"), ("", "!")):
            masked(f"vote.sync.{mode} {negate}a", mask, f"vote.sync.{mode} %d0, {negate}%a0, %r0;", ["pred"],
                   [mode.split(".")[1]], warp=1)
        for t in ("b32", "b64"):
            masked(f"match.any.sync.{t}", mask, f"match.any.sync.{t} %d0, %a0, %r0;", [source(t)], ["b32"], warp=1)
            masked(f"match.all.sync.{t}", mask, f"match.all.sync.{t} %d0|%d1, %a0, %r0;", [source(t)], ["b32", "pred"], warp=1)
        for op in ["add.u32", "add.s32", "min.u32", "min.s32", "max.u32", "max.s32", "and.b32", "or.b32", "xor.b32"]:
            masked(f"redux.sync.{op}", mask, f"redux.sync.{op} %d0, %a0, %r0;", ["i32"], ["b32"], warp=1)
    for mask in ("full", "low half", "scattered"):
        masked("activemask.b32", mask, "activemask.b32 %d0;", ["i32"], ["b32"], cases=64)
    form("activemask.b32 predicated", "mov.b32 %d0, 0; @%a0 activemask.b32 %d0;", ["pred"], ["b32"], warp=1)
    form("vote.sync.ballot.b32 after exit", "@%a0 exit; vote.sync.ballot.b32 %d0, %a1, -1;", ["pred"] * 2, ["b32"], cases=128)
    for opcode, out in (("bar.red.popc.u32", "b32"), ("bar.red.and.pred", "pred"), ("bar.red.or.pred", "pred")):
        form(opcode, f"{opcode} %d0, 0, %a0;", ["pred"], [out], cases=128)
        form(f"{opcode} uniform", f"mov.u32 %r0, %ctaid.x; setp.eq.u32 %p0, %r0, 0; {opcode} %d0, 1, {BLOCK}, !%p0;",
             ["pred"], [out], cases=128)


def control_forms():
    form("predicated instructions", "mov.b32 %d0, 1; @%a1 add.u32 %d0, %d0, %a0; @!%a1 xor.b32 %d0, %d0, %a0;",
         ["i32", "pred"], ["b32"], cases=64)
    form("divergent loop", """mov.b32 %d0, %a0; mov.b32 %r0, %a1;
         LOOP:
         setp.eq.u32 %p0, %r0, 0; @%p0 bra END; sub.u32 %r0, %r0, 1; and.b32 %r1, %d0, 4; setp.eq.u32 %p1, %r1, 0;
         @%p1 bra EVEN; mad.lo.u32 %d0, %d0, 3, 1; bra LOOP;
         EVEN:
         add.u32 %d0, %d0, 12345; bra LOOP;
         END:
         shfl.sync.bfly.b32 %d1, %d0, 1, 31, -1;""", ["i32", "lane"], ["b32"] * 2, cases=128)
    form("brx.idx", """rem.u32 %r0, %a1, 3;
         TARGETS: .branchtargets FIRST, SECOND, THIRD; brx.idx %r0, TARGETS;
         FIRST:
         not.b32 %d0, %a0; bra END;
         SECOND:
         brev.b32 %d0, %a0; bra END;
         THIRD:
         add.u32 %d0, %a0, 9;
         END:""", ["i32", "lane"], ["b32"], cases=128)
    call = ".param .b32 argument; .param .b32 returned; st.param.b32 [argument], %a0; {} ld.param.b32 %d0, [returned];"
    form("call", call.format("call.uni (returned), scramble, (argument);"), ["i32"], ["b32"], cases=64)
    form("call recursive", call.format("call (returned), triangle, (argument);"), ["offset"], ["b32"], cases=64)


def matrix_forms():
    rows = f""".shared .align 16 .b8 buffer[{16 * BLOCK}]; mov.u32 %r0, buffer; mad.lo.u32 %r1, %t, 16, %r0;
           st.shared.v2.b64 [%r1], {{%a0, %a1}}; bar.warp.sync -1; mad.lo.u32 %r2, %lane, 5, 3; and.b32 %r2, %r2, 31;
           and.b32 %r3, %t, 32; add.u32 %r2, %r2, %r3; mad.lo.u32 %r2, %r2, 16, %r0;"""  # %r2: a permuted row
    for count, trans in product((1, 2, 4), ("", ".trans")):
        shape = f"sync.aligned.m8n8.x{count}{trans}.shared.b16"
        form(f"ldmatrix.{shape}", f"{rows} ldmatrix.{shape} {vector('d', count)}, [%r2];", ["i16*4"] * 2, ["b32"] * count, cases=64)
        form(f"stmatrix.{shape}", f"""{rows} stmatrix.{shape} [%r2], {vector('a', count, 2)}; bar.warp.sync -1;
             ld.shared.v2.b64 {{%d0, %d1}}, [%r1];""", ["i16*4"] * 2 + ["i16*2"] * count, ["b64"] * 2, cases=64)
    simple("movmatrix.sync.aligned.m8n8.trans.b16", "b32", ["i16*2"], cases=64)

    def element_bits(t):
        return 32 if t == "tf32" else width(t)

    def values(t, bits):
        """The description of `bits` bits of elements of type t."""
        name = "small_f32" if t == "tf32" else "small_" + t if t in FLOATS else "small_i32" if t == "s32" else "i8"
        lanes = bits // pools[name][0]
        return name + f"*{lanes}" * (lanes > 1)

    def mma(m, n, k, a, b, c, layout="row.col", modifier="", suffix=""):
        threads = 8 if (m, k, a) == (8, 4, "f16") else 32  # that shape is four products, one per eight lanes
        size = 64 if a == "f64" else 32
        na, nb, nc = (count * element_bits(t) // threads // size for count, t in ((m * k, a), (k * n, b), (m * n, c)))
        opcode = f"mma.sync.aligned.m{m}n{n}k{k}.{layout}{modifier}.{c}.{a}.{b}.{c}{suffix}"
        accumulator = "i32" if modifier == ".satfinite" else values(c, size)
        form(opcode, f"{opcode} {vector('d', nc)}, {vector('a', na)}, {vector('a', nb, na)}, {vector('a', nc, na + nb)};",
             [values(a, size)] * na + [values(b, size)] * nb + [accumulator] * nc, [f"b{size}"] * nc, cases=64)

    layouts = list(product(("row", "col"), repeat=2))
    for c in ("f16", "f32"):
        for k in (8, 16):
            mma(16, 8, k, "f16", "f16", c)
        for layout in layouts:
            mma(8, 8, 4, "f16", "f16", c, ".".join(layout))
    for t, k in (("bf16", 8), ("bf16", 16), ("tf32", 4), ("tf32", 8)):
        mma(16, 8, k, t, t, "f32")
    for m, k in ((8, 4), (16, 4), (16, 8), (16, 16)):
        mma(m, 8, k, "f64", "f64", "f64")
    for a, b in product(("e4m3", "e5m2"), repeat=2):
        mma(16, 8, 32, a, b, "f32")
    for m, k in ((8, 16), (16, 16), (16, 32)):
        for a, b in product(("s8", "u8"), repeat=2):
            mma(m, 8, k, a, b, "s32")
        mma(m, 8, k, "s8", "s8", "s32", modifier=".satfinite")
        for t in ("s4", "u4"):
            mma(m, 8, 2 * k, t, t, "s32")
        mma(m, 8, 8 * k, "b1", "b1", "s32", suffix=".and.popc")

    def wmma(m, n, k, t, c, layout_a, layout_b, layout_c="row", space="shared"):
        """Fragments are opaque, so A, B and C are loaded from memory and D is stored back."""
        shape, letter = f"m{m}n{n}k{k}", "w" if t == "f64" else "r"
        matrices = [("a", t, m, k, layout_a), ("b", t, k, n, layout_b), ("c", c, m, n, layout_c)]
        ins, fragments, loads, first = [], [], "", 4
        code = ".shared .align 128 .b8 buffer[8192]; mov.u64 %x0, buffer; shr.u32 %r0, %t, 5; mad.wide.u32 %x0, %r0, 4096, %x0;"
        if space == "global":  # each thread's input record holds one row of each matrix
            record = sum(element_bits(e) * 16 // 8 for _, e, *_ in matrices)
            code = f"mul.wide.u32 %x0, %lane, {record}; sub.u64 %x0, %in, %x0;"
        for index, (name, e, height, length, layout) in enumerate(matrices):
            bits = element_bits(e)
            registers = 8 if e == "f16" and name != "c" else height * length * bits // 32 // (64 if e == "f64" else 32)
            fragments.append(vector(letter, registers, first))
            first += registers
            if space == "global":
                offset, leading = 8 * len(ins), record * 8 // bits
                ins += [values(e, 64)] * (16 * bits // 64)
            else:
                offset, leading = 1024 * index, length if layout == "row" else height
                size = min(height * length * bits // 32, 64)
                slots = height * length * bits // 32 // size
                code += f" mad.wide.u32 %x1, %lane, {slots * size // 8}, %x0;"
                for slot in range(slots):
                    code += f" st.shared.b{size} [%x1+{offset + slot * 8}], %a{len(ins)};"
                    ins.append(values(e, size))
            loads += f""" add.u64 %x2, %x0, {offset};
                wmma.load.{name}.sync.aligned.{layout}.{shape}.{space}.{e} {fragments[-1]}, [%x2], {leading};"""
        types = f"{c}.{c}" if t == "f16" else f"{c}.{t}.{t}.{c}"
        opcode = f"wmma.mma.sync.aligned.{layout_a}.{layout_b}.{shape}.{types}"
        slots = m * n * element_bits(c) // 32 // 64
        code += f" bar.warp.sync -1; {loads} {opcode} {fragments[2]}, {', '.join(fragments)}; bar.warp.sync -1;"
        if space == "global":
            code += f" mul.wide.u32 %x2, %lane, {8 * slots}; sub.u64 %x2, %out, %x2;"
        code += f" wmma.store.d.sync.aligned.{layout_c}.{shape}.{space}.{c} [%x2], {fragments[2]}, {n if layout_c == 'row' else m};"
        if space == "shared":
            code += " bar.warp.sync -1;" + "".join(f" ld.shared.b64 %d{s}, [%x1+{2048 + 8 * s}];" for s in range(slots))
        form(f"{opcode} {layout_c} {space}", code, ins, ["b64"] * slots, cases=64, stored=space == "global")

    for c, (a, b) in product(("f16", "f32"), layouts):
        wmma(16, 16, 16, "f16", c, a, b, a)
    for (m, n), (t, c) in product(((16, 16), (32, 8), (8, 32)), (("f16", "f32"), ("bf16", "f32"), ("s8", "s32"), ("u8", "s32"))):
        wmma(m, n, 16, t, c, "row", "col", "col" if t == "f16" else "row")
    for a, b in layouts[1:3]:
        wmma(16, 16, 8, "tf32", "f32", a, b, a)
        wmma(8, 8, 4, "f64", "f64", a, b, a)
        for c in ("f16", "f32"):
            wmma(16, 16, 16, "f16", c, a, b, a, "global")
