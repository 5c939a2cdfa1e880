"""Arithmetic in scene files. The text is parsed and its tree is walked; it is never run."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from ..spelling import unknown

MAX_LENGTH = 300

_CONSTANTS = {"pi": math.pi, "tau": math.tau}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "abs": abs,
    "ceil": math.ceil,
    "cos": math.cos,
    "floor": math.floor,
    "max": max,
    "min": min,
    "round": lambda number: round(number),
    "sin": math.sin,
    "sqrt": math.sqrt,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_ALLOWED = f"only numbers, parameters, + - * / // % **, brackets and {', '.join(_FUNCTIONS)} are allowed"


def evaluate(text: str, names: Mapping[str, Any]) -> Any:
    """The value of an expression. A name alone may stand for anything; in a sum it must be a number."""
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the expression has {len(text)} characters, and the limit is {MAX_LENGTH}")
    try:
        tree = _parse(text.strip())
        return _look_up(tree.id, names) if isinstance(tree, ast.Name) else _number(tree, names)
    except ZeroDivisionError:
        cause = "it divides by zero"
    except OverflowError:
        cause = "the result is too large"
    except (SyntaxError, MemoryError, RecursionError):
        cause = "this is not arithmetic"
    except ValueError as error:
        cause = str(error)
    raise ValueError(f"cannot work out {'=' + text!r}: {cause}")


@lru_cache(maxsize=1024)
def _parse(text: str) -> ast.expr:
    if any(sign in text for sign in "'\"\\#"):
        raise ValueError(_ALLOWED)
    return ast.parse(text, mode="eval").body


def _look_up(name: str, names: Mapping[str, Any]) -> Any:
    if name in names:
        return names[name]
    if name in _CONSTANTS:
        return _CONSTANTS[name]
    raise ValueError(unknown("parameter", name, [*names, *_CONSTANTS]))


def _number(node: ast.expr, names: Mapping[str, Any]) -> float:
    value = _value(node, names)
    if not isinstance(value, int | float):
        raise ValueError(f"{ast.unparse(node)} is not a number")
    # Python's integers grow without end, so large ones become floats, which overflow.
    if isinstance(value, int) and abs(value) > 2**53:
        value = float(value)
    if not math.isfinite(value):
        raise OverflowError
    return value


def _value(node: ast.expr, names: Mapping[str, Any]) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return _look_up(name, names)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_number(operand, names))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_number(left, names), _number(right, names))
        case ast.Call(ast.Name(name), arguments, []):
            return _call(name, [_number(argument, names) for argument in arguments])
    raise ValueError(_ALLOWED)


def _call(name: str, arguments: list[float]) -> float:
    if name not in _FUNCTIONS:
        raise ValueError(unknown("function", name, _FUNCTIONS))
    try:
        return _FUNCTIONS[name](*arguments)
    except (TypeError, ValueError):
        raise ValueError(f"{name} cannot take ({', '.join(map(str, arguments))})") from None
