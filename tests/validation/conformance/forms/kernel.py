"""Wraps a few instructions in a kernel that gives each thread one case."""
import re

from .values import BLOCK, FLOATS, pools, width

kernels = {}  # by name: the manifest's keys, the title and the text


def source(t):
    """The operand description (pool, or pool*lanes) for PTX type t."""
    if t.endswith("x2"):
        return t[:-2] + "*2"
    return t if t in FLOATS or t == "pred" else f"i{width(t)}"


def result(t):
    """The result description for PTX type t. Float results treat all NaNs as equal."""
    if t.endswith("x2"):
        return t[:-2] + "*2"
    return t if t in FLOATS or t == "pred" else f"b{width(t)}"


def register(description, is_input):
    name, _, lanes = description.partition("*")
    if name == "pred":
        return "pred"
    bits = (pools[name][0] if is_input else 32 if name == "tf32" else width(name)) * int(lanes or 1)
    return name if name in ("f32", "f64") and not lanes else f"b{bits}"


def stride(operands):
    return (len(operands) + 1) // 2 * 16


TEMPORARIES = {"p": "pred", "h": "b16", "r": "b32", "x": "b64", "f": "f32", "w": "f64", "q": "b128"}


def form(title, body, ins, outs, cases=256, stored=False, **options):
    """Adds a kernel. `body` reads %a0.. and writes %d0.. (or, if `stored`, its record at %out itself).

    It may use %t (thread in block), %lane, %in, %out and the temporaries %p0, %h0, %r0, %x0, %f0, %w0, %q0...
    """
    name = "k_" + re.sub(r"\W+", "_", title.replace("!", "not_")).strip("_")
    assert name not in kernels, title
    body = [line.strip() for line in re.split(r"(?<=;)|\n", body) if line.strip()]
    text = " ".join(body)
    declare = [".reg .pred %done;", ".reg .b32 %t, %i, %n, %m;", ".reg .b64 %in, %out, %step;"]
    declare += [line for line in body if line.startswith(".")]
    for letter, t in TEMPORARIES.items():
        used = [int(n) for n in re.findall(rf"%{letter}(\d+)", text)]
        if used:
            declare.append(f".reg .{t} %{letter}<{max(used) + 1}>;")
    code = ["mov.u32 %t, %tid.x;", "mov.u32 %i, %ctaid.x;",
            f"mad.lo.u32 %i, %i, {options.get('threads', BLOCK)}, %t;",
            "ld.param.u32 %n, [count];", "setp.ge.u32 %done, %i, %n;", "@%done bra DONE;"]
    for pointer, operands in (("in", ins), ("out", outs)):
        code += [f"ld.param.u64 %{pointer}, [{pointer}put];", f"cvta.to.global.u64 %{pointer}, %{pointer};",
                 f"mul.wide.u32 %step, %i, {stride(operands)};", f"add.u64 %{pointer}, %{pointer}, %step;"]
    if re.search(r"%lane\b", text):
        declare.append(".reg .b32 %lane;")
        code.append("and.b32 %lane, %t, 31;")
    for k, t in enumerate(register(operand, True) for operand in ins):
        if re.search(rf"%a{k}\b", text):
            declare.append(f".reg .{t} %a{k};")
            code += ([f"ld.global.u32 %m, [%in+{8 * k}];", f"setp.ne.u32 %a{k}, %m, 0;"] if t == "pred"
                     else [f"ld.global.{t} %a{k}, [%in+{8 * k}];"])
    code += [line for line in body if not line.startswith(".")]
    for k, t in enumerate([] if stored else [register(operand, False) for operand in outs]):
        declare.append(f".reg .{t} %d{k};")
        code += ([f"selp.u32 %m, 1, 0, %d{k};", f"st.global.u8 [%out+{8 * k}], %m;"] if t == "pred"
                 else [f"st.global.{t} [%out+{8 * k}], %d{k};"])
    keys = {"cases": cases, "in": ",".join(ins), "out": ",".join(outs).replace("pred", "b8"), **options}
    lines = [f".visible .entry {name}(.param .u64 input, .param .u64 output, .param .u32 count)", "{"]
    lines += [line if line.endswith(":") else "\t" + line for line in declare + code + ["DONE:", "ret;"]]
    kernels[name] = " ".join(f"{k}={v}" for k, v in keys.items()), title, "\n".join(lines + ["}", ""])


def simple(opcode, out, ins, note="", **options):
    """A form that is one instruction: opcode d, a, b..."""
    operands = ", ".join(f"%a{k}" for k in range(len(ins)))
    form(f"{opcode} {note}".strip(), f"{opcode} %d0, {operands};", ins, [out], **options)


def same_type(opcode, t, arity, **options):
    simple(f"{opcode}.{t}", result(t), [source(t)] * arity, **options)


def arithmetic(opcode, t, arity, cases=448):
    """A rounded floating-point operation, with the chosen rounding cases."""
    picked = {} if arity == 1 else {"tuples": t.removesuffix("x2") + ("_pairs" if arity == 2 else "_triples")}
    same_type(opcode, t, arity, cases=192 if arity == 1 else cases, **picked)


def vector(prefix, count, first=0):
    return "{" + ", ".join(f"%{prefix}{first + k}" for k in range(count)) + "}"
