"""Integer expressions in a loop, worked out under assumptions that are tested before it.

A value is known if it is `slope * step + offset`, where the offset is the same at every step.
Comparing such a value with a fixed one gives one answer for a whole range of steps. We guess which
answer is the usual one, and write the C that finds its range (see interiors.h). A wrong guess
therefore costs speed, and never changes a result.
"""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from pyfuthark.toolchain.runtime.tuning.loops import as_python

BITS = {"int32_t": 32, "int64_t": 64}

# A comparison with a constant up to this is taken for an array's near edge, and others for its far.
_NEAR_EDGE = 8
_SHORTEST_INTERIOR = 16  # as in interiors.h
_INFIX = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "squot"}


@dataclass(frozen=True)
class Linear:
    """`slope * step + offset`, wrapped round to so many bits. The offset is C."""

    slope: int
    offset: str
    bits: int
    is_position: bool = False  # it follows the counter of this loop, or of one around it

    @property
    def constant(self) -> int | None:
        is_constant = not self.slope and re.fullmatch(r"-?\d+", self.offset)
        return int(self.offset) if is_constant else None

    def at(self, step: str) -> str:
        if not self.slope:
            return self.offset
        return f"{'add' if self.slope > 0 else 'sub'}64({self.offset}, {step})"


Value = Linear | bool | None


class Assumptions:
    def __init__(self, variable: Callable[[str, bool | None], Value]) -> None:
        self._variable = variable
        self.search: list[str] = []  # C that narrows `pf_interior`
        self.made = 0
        self.decisions = 0  # comparisons, minima and maxima that they settle
        self.quotients: dict[tuple[str, str], str] = {}

    def value_of(self, expression: str, usually: bool | None = None) -> Value:
        """`usually` is a condition's value, if it is known better than by a guess."""
        return self._value(as_python(expression), usually)

    def assume(self, condition: str) -> None:
        self._narrow("pf_assume", condition)

    def _value(self, node: ast.expr | None, usually: bool | None = None) -> Value:
        match node:
            case ast.Name(name):
                return self._variable(name, usually)
            case ast.Constant(int()) | ast.UnaryOp(ast.USub(), ast.Constant(int())):
                return _constant(node, 32)
            case ast.Call(ast.Name("long"), [number]):
                return _constant(number, 64)
            case ast.UnaryOp(ast.Not(), operand):
                value = self._value(operand, None if usually is None else not usually)
                return not value if isinstance(value, bool) else None
            case ast.BoolOp(operator, operands):
                return self._either(isinstance(operator, ast.Or), operands, usually)
            case ast.Compare(left, [ast.Eq()], [right]):
                return self._binary("eq", None, left, right, usually)
            case ast.BinOp(left, operator, right) if type(operator) in _INFIX:
                return self._binary(_INFIX[type(operator)], None, left, right, usually)
            case ast.Call(ast.Name("sext_i64_i32" | "sext_i32_i64" as name), [operand]):
                return self._converted(self._value(operand), int(name[6:8]), int(name[-2:]))
            case ast.Call(ast.Name(name), [left, right]) if name.endswith(("32", "64")):
                operation = name[:-2].removesuffix("_safe")
                return self._binary(operation, int(name[-2:]), left, right, usually)
        return None

    def _either(self, settles: bool, operands: list[ast.expr], usually: bool | None) -> Value:
        """`settles` is the value of an operand that is then the value of the whole."""
        known = True
        for operand in operands:
            value = self._value(operand, None if usually is settles else usually)
            if value is settles:
                return settles
            known &= isinstance(value, bool)
        return not settles if known else None

    def _converted(self, x: Value, from_bits: int, to_bits: int) -> Value:
        if not isinstance(x, Linear) or x.bits != from_bits:
            return None
        return replace(self._unwrapped(x) if to_bits > from_bits else x, bits=to_bits)

    def _binary(
        self,
        operation: str,
        bits: int | None,
        left: ast.expr,
        right: ast.expr,
        usually: bool | None,
    ) -> Value:
        x, y = self._value(left), self._value(right)
        if not (
            isinstance(x, Linear) and isinstance(y, Linear) and x.bits == y.bits == (bits or x.bits)
        ):
            return None
        if operation in ("add", "sub", "mul"):
            return self._arithmetic(operation, x, y)
        if x.slope and y.slope:
            return None
        if operation in ("sdiv", "smod", "squot", "srem"):
            return self._divided(operation, x, y)
        if operation in ("smin", "smax"):
            if not (x.slope or y.slope):
                x, y = self._unwrapped(x), self._unwrapped(y)
                return self._arithmetic(operation, x, y)
            moving, limit = (x, y) if x.slope else (y, x)
            self._order(
                *((moving, limit) if operation == "smin" else (limit, moving)), strict=False
            )
            return moving
        if operation in ("eq", "slt", "sle") and (
            usually is not None or x.is_position or y.is_position
        ):
            return self._compared(operation, x, y, usually)
        return None

    def _arithmetic(self, operation: str, x: Linear, y: Linear) -> Linear | None:
        slope = x.slope - y.slope if operation == "sub" else x.slope + y.slope
        if abs(slope) > 1 or (operation == "mul" and (x.slope or y.slope)):
            return None
        offset = self._named(f"{operation}64({x.offset}, {y.offset})")
        return Linear(slope, offset, x.bits, x.is_position or y.is_position)

    def _divided(self, operation: str, x: Linear, y: Linear) -> Linear | None:
        if x.slope != 1 or (y.constant is not None and y.constant < _SHORTEST_INTERIOR):
            return None
        rounds_down = operation in ("sdiv", "smod")  # as the others do for what is not negative
        self._within(x, None if rounds_down else "0", None)
        key = (x.offset, self._unwrapped(y).offset)
        if key not in self.quotients:
            self.quotients[key] = self._named(f"pf_steady_quotient(&pf_interior, {', '.join(key)})")
        if operation in ("sdiv", "squot"):
            return Linear(0, self.quotients[key], x.bits, is_position=True)
        whole = f"mul64({self.quotients[key]}, {key[1]})"
        return replace(x, offset=self._named(f"sub64({x.offset}, {whole})"))

    def _compared(self, operation: str, x: Linear, y: Linear, usually: bool | None) -> bool:
        is_first = bool(x.slope or (x.is_position and not y.slope))
        moving, limit = (x, y) if is_first else (y, x)
        if operation == "eq" and usually:
            self._order(x, y, strict=False)
            self._order(y, x, strict=False)
        elif operation == "eq":
            self.decisions += 1
            offset, value = self._unwrapped(moving).offset, self._unwrapped(limit).offset
            if moving.slope:
                self._narrow("pf_assume_unequal", str(moving.slope), offset, value)
            else:
                self.assume(f"{offset} != {value}")
        else:
            if usually is None:
                usually = is_first != (limit.constant is not None and limit.constant <= _NEAR_EDGE)
            self._order(*((x, y) if usually else (y, x)), strict=usually == (operation == "slt"))
        return bool(usually)

    def _order(self, less: Linear, more: Linear, *, strict: bool) -> None:
        self.decisions += 1
        if less.slope:
            self._within(less, None, f"(pf_wide) {self._unwrapped(more).offset} - {strict:d}")
        elif more.slope:
            self._within(more, f"(pf_wide) {self._unwrapped(less).offset} + {strict:d}", None)
        else:
            sign = "<" if strict else "<="
            self.assume(f"{self._unwrapped(less).offset} {sign} {self._unwrapped(more).offset}")

    def _unwrapped(self, x: Linear) -> Linear:
        """`x`, with a 64-bit offset that gives its very value."""
        if x.bits == 64 or x.constant is not None:
            return x
        if x.slope:
            self._within(x, None, None)
            return x
        return replace(x, offset=self._named(f"(int32_t) {x.offset}"))

    def _within(self, x: Linear, low: str | None, high: str | None) -> None:
        """No limit is outside the type's range, so within them `x` does not wrap round."""
        limits = low or f"INT{x.bits}_MIN", high or f"INT{x.bits}_MAX"
        self._narrow("pf_assume_within", str(x.slope), x.offset, *limits)

    def _narrow(self, function: str, *arguments: str) -> None:
        self.made += 1
        if (call := f"{function}(&pf_interior, {', '.join(arguments)});") not in self.search:
            self.search.append(call)

    def _named(self, expression: str) -> str:
        name = f"pf_fixed{len(self.search)}"
        self.search.append(f"int64_t {name} = {expression};")
        return name


def _constant(node: ast.expr, bits: int) -> Linear | None:
    number = ast.literal_eval(node)
    return Linear(0, str(number), bits) if abs(number) < 2 ** (bits - 1) else None
