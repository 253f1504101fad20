"""Loads, stores and atomics."""
from itertools import product

from .kernel import form, register, result, source, vector
from .values import BITS, BLOCK, FLOATS, INTS, width

SPACES = ["global", "shared", "local", "generic global", "generic shared", "generic local"]


def own_bytes(space):
    """(code that points %x0 at 16 bytes that belong to this thread, the qualifier to access them with).

    In global memory they are the start of the thread's output record.
    """
    real = space.split()[-1]
    code = {"global": "mov.u64 %x0, %out;",
            "shared": f""".shared .align 16 .b8 buffer[{16 * BLOCK}]; mov.u64 %x0, buffer;
                          mad.wide.u32 %x0, %t, 16, %x0;""",
            "local": ".local .align 16 .b8 buffer[16]; mov.u64 %x0, buffer;"}[real]
    return (code, "." + real) if real == space else (f"{code} cvta.{real}.u64 %x0, %x0;", "")


def memory_forms():
    def pick_offset(size):  # %x1 = %x0 + an aligned offset taken from the first operand
        return f"and.b32 %r0, %a0, {16 - size}; cvt.u64.u32 %x1, %r0; add.u64 %x1, %x0, %x1;"

    def load(space, t, bits, count=1, order="", cache=""):
        address, qualifier = own_bytes(space)
        fill = f"st{qualifier}.v2.b64 [%x0], {{%a2, %a3}};"
        if space.endswith("global"):
            address, fill = address.replace("mov.u64 %x0, %out;", "add.u64 %x0, %in, 16;"), ""
        if space == "const":
            fill = ""
        opcode = f"ld{order}{qualifier}{cache}{f'.v{count}' * (count > 1)}.{t}"
        form(f"{opcode} to b{bits}" + f" {space}" * (not qualifier),
             f"{address} {fill} {pick_offset(width(t) // 8 * count)} {opcode} {vector('d', count) if count > 1 else '%d0'}, [%x1];",
             ["offset", "offset", "i16*4", "i16*4"], [f"b{bits}"] * count, cases=64)

    def store(space, t, bits, count=1, order="", cache=""):
        address, qualifier = own_bytes(space)
        opcode = f"st{order}{qualifier}{cache}{f'.v{count}' * (count > 1)}.{t}"
        form(f"{opcode} from b{bits}" + f" {space}" * (not qualifier),
             f"""{address} mov.b64 %x2, 0x0123456789ABCDEF; st{qualifier}.v2.b64 [%x0], {{%x2, %x2}};
             {pick_offset(width(t) // 8 * count)} {opcode} [%x1], {vector('a', count, 1) if count > 1 else '%a1'};
             ld{qualifier}.v2.b64 {{%d0, %d1}}, [%x0];""", ["offset"] + [f"i{bits}"] * count, ["b64"] * 2, cases=64)

    scalars = ["b8", "u8", "s8"] + BITS + INTS + ["f32", "f64"]
    for space in SPACES:
        for t in scalars if space == "global" else ("u8", "s8", "u16", "s16", "s32", "f32", "u64"):
            sizes = [n for n in (16, 32, 64) if n == width(t) or n > width(t) and t not in FLOATS]
            for bits in sizes if space == "global" else sizes[-1:]:
                load(space, t, bits)
            if t[0] != "s":
                store(space, t, sizes[-1] if t[0] == "u" else sizes[0])
        vectors = [("s8", 4, 32), ("u16", 2, 16), ("f32", 4, 32), ("u64", 2, 64)]
        if space in ("global", "shared"):
            vectors += [("u8", 2, 16), ("s16", 4, 32), ("u32", 2, 32), ("f64", 2, 64)]
        for t, count, bits in vectors:
            load(space, t, bits, count)
            store(space, t, bits, count)
    for cache in (".ca", ".cg", ".cs", ".lu", ".cv", ".nc", ".L1::evict_last", ".nc.L1::no_allocate", ".L2::128B"):
        load("global", "u32", 32, cache=cache)
    load("global", "f32", 32, 4, cache=".nc")
    load("global", "s8", 32, cache=".nc")
    for cache in (".wb", ".cg", ".cs", ".wt"):
        store("global", "u32", 32, cache=cache)
    for space, order in product(("global", "shared"), (".volatile", ".relaxed.gpu", ".acquire.cta")):
        load(space, "u32", 32, order=order)
        store(space, "u32", 32, order=order.replace("acquire", "release"))
    for t, bits in (("u8", 32), ("s8", 32), ("s16", 64), ("u32", 32), ("u64", 64)):
        form(f"ld.const.{t} to b{bits}", f"mov.u64 %x0, constants; {pick_offset(width(t) // 8)} ld.const.{t} %d0, [%x1];",
             ["offset"], [f"b{bits}"], cases=64)
    form("ld.global initialised variable", f"mov.u64 %x0, variables; {pick_offset(4)} ld.global.u32 %d0, [%x1]; "
         "ld.global.u32 %d1, [variables+8];", ["offset"], ["b32"] * 2, cases=64)
    form("ld.global negative offset", "add.u64 %x0, %in, 24; ld.global.u32 %d0, [%x0+-16];", ["i32"] * 2, ["b32"], cases=64)
    form("ldu.global.u32", "ldu.global.u32 %r0, [variables+4]; add.u32 %d0, %r0, %a0;", ["i32"], ["b32"], cases=64)
    form("ld.shared 32-bit address, other warp", f""".shared .align 4 .b8 buffer[{4 * BLOCK}]; mov.u32 %r0, buffer;
         mad.lo.u32 %r1, %t, 4, %r0; st.shared.u32 [%r1], %a0; bar.sync 0; xor.b32 %r1, %t, 37;
         mad.lo.u32 %r1, %r1, 4, %r0; ld.shared.u32 %d0, [%r1];""", ["i32"], ["b32"], cases=128)
    for space in SPACES[3:]:
        tests = " ".join(f"isspacep.{s} %d{k}, %x0;" for k, s in enumerate(SPACES[:3]))
        form(f"isspacep {space}", f"{own_bytes(space)[0]} {tests}", ["i32"], ["pred"] * 3, cases=64)
    for (cache, size), partial in product((("ca", 4), ("ca", 8), ("ca", 16), ("cg", 16)), (False, True)):
        opcode = f"cp.async.{cache}.shared.global"
        form(f"{opcode} {size}" + " zero fill" * partial,
             f"""{own_bytes('shared')[0]} mov.b64 %x1, -1; st.shared.v2.b64 [%x0], {{%x1, %x1}}; and.b32 %r0, %a2, {size - 1};
             {opcode} [%x0], [%in], {size}{', %r0' * partial}; cp.async.commit_group; cp.async.wait_group 0;
             ld.shared.v2.b64 {{%d0, %d1}}, [%x0];""", ["i16*4", "i16*4", "offset"], ["b64"] * 2, cases=64)


def atomic_forms():
    def atomic(kind, space, op, t, order="", cases=128):
        address, qualifier = own_bytes(space)
        b = register(result(t), False)
        opcode = f"{kind}{order}{qualifier}.{op}.{t}"
        operands = "%d1, " * (kind == "atom") + "[%x0], %a1" + ", %a2" * (op == "cas")
        form(opcode + f" {space}" * (not qualifier),
             f"{address} st{qualifier}.{b} [%x0], %a0; {opcode} {operands}; ld.volatile{qualifier}.{b} %d0, [%x0];",
             [source(t)] * (3 if op == "cas" else 2), [result(t)] * (2 if kind == "atom" else 1), cases=cases)

    operations = [(op, t) for op in ("and", "or", "xor", "exch", "cas") for t in ("b32", "b64")] + [("cas", "b16")]
    operations += [(op, t) for op in ("min", "max") for t in INTS[2:]] + [("inc", "u32"), ("dec", "u32")]
    operations += [("add", t) for t in ("u32", "s32", "u64", "f32", "f64")]
    operations += [("add.noftz", t) for t in ("f16", "f16x2", "bf16", "bf16x2")]
    for kind, space, (op, t) in product(("atom", "red"), ("global", "shared"), operations):
        if kind == "atom" or op not in ("exch", "cas"):
            atomic(kind, space, op, t, cases=192 if "f" in t else 64 if op in ("and", "or", "xor", "exch") else 128)
    for space, (op, t) in product(SPACES[3:5], (("add", "u32"), ("cas", "b64"), ("max", "s32"), ("add", "f64"))):
        atomic("atom", space, op, t, cases=64)
    for order in (".relaxed.cta", ".acquire.gpu", ".release.gpu", ".acq_rel.gpu"):
        atomic("atom", "global", "add", "u32", order, cases=64)
    for count in (2, 4):
        form(f"atom.global.add.v{count}.f32", f"""st.global.v{count}.f32 [%out], {vector('a', count)};
             atom.global.add.v{count}.f32 {vector('f', count)}, [%out], {vector('a', count, count)};
             ld.volatile.global.v{count}.f32 {vector('d', count)}, [%out];""", ["f32"] * 2 * count, ["f32"] * count, cases=64)
    for op, operands in (("exch", "%q1"), ("cas", "%q1, %q2")):
        form(f"atom.global.{op}.b128", f"""st.global.v2.b64 [%out], {{%a0, %a2}}; mov.b128 %q1, {{%a1, %a2}};
             mov.b128 %q2, {{%a3, %a1}}; atom.global.{op}.b128 %q0, [%out], {operands}; mov.b128 {{%d2, %d3}}, %q0;
             ld.volatile.global.v2.b64 {{%d0, %d1}}, [%out];""", ["i64"] * 4, ["b64"] * 4, cases=64)
    for op in ("add.u32", "min.s32", "xor.b32"):  # the final value does not depend on the order
        form(f"atom.shared.{op} contended", f""".shared .align 4 .b32 word; st.shared.u32 [word], 0; bar.sync 0;
             atom.shared.{op} %r0, [word], %a0; bar.sync 0; ld.shared.u32 %d0, [word];""", ["small_i32"], ["b32"], cases=128)
        form(f"red.global.{op} contended", f"""mul.wide.u32 %x0, %t, 16; sub.u64 %x0, %out, %x0;
             st.global.u32 [%out+8], 0; bar.sync 0; red.global.{op} [%x0+8], %a0; membar.gl; bar.sync 0;
             ld.volatile.global.u32 %d0, [%x0+8];""", ["small_i32"], ["b32"], cases=128)
