"""Finding a function's source, and making the converted function from it."""

from __future__ import annotations
import __future__

import ast
import contextlib
import copy
import functools
import importlib
import inspect
import linecache
import sys
import threading
import types
import weakref
from collections.abc import Iterator
from typing import Any

from tensorbrook.autograph import _rewrite

# Code that never branches on our tensors, besides the standard library.
_LEFT_ALONE = {
    *("tensorbrook", "tensorflow", "numpy", "scipy", "pandas", "matplotlib", "torch", "jax"),
    *("pytest", "_pytest", "opt_einsum"),
}
_STANDARD_LIBRARY = inspect.getfile(contextlib).removesuffix("contextlib.py")
_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR

_thread = threading.local()
# By the id of the original, since code objects of different files may compare equal.
_converted: dict[int, types.CodeType | None] = {}


def is_enabled() -> bool:
    return getattr(_thread, "is_on", False)


@contextlib.contextmanager
def enabled(on: bool) -> Iterator[None]:
    """Decides whether `convert` does anything on this thread."""
    before, _thread.is_on = is_enabled(), on
    try:
        yield
    finally:
        _thread.is_on = before


def convert(callee: Any) -> Any:
    """What to call in the place of `callee`, so that its statements work on tensors."""
    if not is_enabled() or isinstance(callee, type):
        return callee
    if isinstance(callee, types.FunctionType):
        return _convert_function(callee)
    if isinstance(callee, types.MethodType):
        return types.MethodType(convert(callee.__func__), callee.__self__)
    if type(callee) is functools.partial:
        return functools.partial(convert(callee.func), *callee.args, **callee.keywords)
    call = inspect.getattr_static(type(callee), "__call__", None)
    if isinstance(call, types.FunctionType):
        return types.MethodType(_convert_function(call), callee)
    return callee


def _convert_function(function: types.FunctionType) -> types.FunctionType:
    code = function.__code__
    package = str(function.__globals__.get("__name__")).partition(".")[0]
    is_standard = package in sys.stdlib_module_names and code.co_filename.startswith(
        (_STANDARD_LIBRARY, "<frozen")
    )
    if (
        package in _LEFT_ALONE
        or is_standard
        or code.co_flags & _SUSPENDS
        or _rewrite.RUNTIME in code.co_freevars
    ):
        return function
    if id(code) not in _converted:
        definition = _definition_of(code, function.__globals__)
        _converted[id(code)] = None if definition is None else _recompile(definition, function)
        weakref.finalize(code, _converted.pop, id(code), None)
    if (new_code := _converted[id(code)]) is None:
        return function
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    cells[_rewrite.RUNTIME] = types.CellType(
        importlib.import_module("tensorbrook.autograph._statements")
    )
    closure = tuple(cells[name] for name in new_code.co_freevars)
    converted = types.FunctionType(
        new_code, function.__globals__, function.__name__, function.__defaults__, closure
    )
    converted.__kwdefaults__ = function.__kwdefaults__
    return converted


@functools.lru_cache(maxsize=32)
def _definitions_in(source: str) -> list[ast.FunctionDef | ast.Lambda]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return []
    return [node for node in nodes if isinstance(node, (ast.FunctionDef, ast.Lambda))]


def _definition_of(
    code: types.CodeType, module: dict[str, Any]
) -> ast.FunctionDef | ast.Lambda | None:
    """None if there is no source, or it is not clear which of a line's lambdas this is."""
    count = code.co_argcount + code.co_kwonlyargcount

    def matches(node: ast.FunctionDef | ast.Lambda) -> bool:
        first = min(n.lineno for n in [node, *getattr(node, "decorator_list", ())])
        parameters = [*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs]
        return (
            first == code.co_firstlineno
            and getattr(node, "name", "<lambda>") == code.co_name
            and len(parameters) == count
            and all(
                own.endswith(p.arg) for p, own in zip(parameters, code.co_varnames, strict=False)
            )
        )

    source = "".join(linecache.getlines(code.co_filename, module))
    found = list(filter(matches, _definitions_in(source)))
    if len(found) > 1 and sys.version_info >= (3, 11):
        spans = [(a, c) for a, _, c, end in code.co_positions() if a and c is not None and end]

        def holds_all(body: Any) -> bool:
            start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
            return bool(spans) and all(start <= span <= end for span in spans)

        found = [node for node in found if holds_all(node.body)][-1:]  # The innermost.
    return found[0] if len(found) == 1 else None


def _recompile(
    definition: ast.FunctionDef | ast.Lambda, function: types.FunctionType
) -> types.CodeType:
    """The new code keeps the file's name and lines, so tracebacks show what the user wrote."""
    code = function.__code__
    node = copy.deepcopy(definition)
    node.args.defaults, node.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    if isinstance(node, ast.FunctionDef):
        node.decorator_list, node.name = [], "converted__"
    # The class makes `self.__private` mean what it did, and the factory makes the cells.
    scopes = function.__qualname__.split(".")
    pairs = zip(scopes, scopes[1:], strict=False)
    owner = [name for name, inner in pairs if name.isidentifier() and inner != "<locals>"]
    cells = ", ".join((*code.co_freevars, _rewrite.RUNTIME))
    module: Any = ast.parse(f"class {owner[-1] if owner else '_'}:\n def factory({cells}): pass")
    rewritten = _rewrite.rewrite(node)
    module.body[0].body[0].body = [
        rewritten if isinstance(rewritten, ast.stmt) else ast.Expr(rewritten)
    ]
    flags = code.co_flags & __future__.annotations.compiler_flag
    found = compile(
        ast.fix_missing_locations(module), code.co_filename, "exec", flags, dont_inherit=True
    )
    for _ in ("class", "factory", "function"):
        found = [c for c in found.co_consts if isinstance(c, types.CodeType)][-1]
    new_code: types.CodeType = found.replace(co_name=code.co_name)
    return new_code
