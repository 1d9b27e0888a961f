"""Rewrites a function so that its statements and calls go through `_statements`.

if x > 0:                 def body_1__():
    y = x        ->           nonlocal y
                              y = x
                          ...
                          ag__.if_statement(x > 0, body_1__, body_2__, ag__.State(...))
"""

from __future__ import annotations

import ast
import copy
import itertools
from collections.abc import Sequence
from typing import Any

from tensorbrook.autograph import _analysis
from tensorbrook.autograph._jumps import RESULT, lower_jumps, statement

RUNTIME = "ag__"


def _expression(text: str, at: ast.AST, **parts: ast.AST) -> ast.expr:
    value: ast.expr = statement(text, at, **parts).value
    return value


def _binds_or_suspends(*nodes: ast.AST) -> bool:
    """Whether the expressions would mean something else inside a lambda."""
    special = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
    return any(isinstance(node, special) for node in _analysis.walk_scope(nodes))


class _Rewriter(ast.NodeTransformer):
    """Rewrites the body of one function."""

    def __init__(self, function: ast.FunctionDef | ast.Lambda, body: Sequence[ast.stmt]) -> None:
        positional = [*function.args.posonlyargs, *function.args.args]
        self._self_name = positional[0].arg if positional else None
        self._globals = _analysis.declared(body, ast.Global)
        self.nonlocals = _analysis.declared(body, ast.Nonlocal)
        self.locals = _analysis.written(body) - self._globals - self.nonlocals
        self._captured = _analysis.captured(body) | self.nonlocals
        self._liveness = _analysis.Liveness(body, set())
        self._numbers = itertools.count()

    def block(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        results = [self.visit(node) for node in body]
        return [node for r in results for node in (r if isinstance(r, list) else [r])]

    def declarations(self, names: set[str], at: ast.AST) -> list[ast.stmt]:
        groups = {"global": self._globals, "nonlocal": names - self._globals}
        return [statement(f"{k} {', '.join(sorted(v))}", at) for k, v in groups.items() if v]

    def _define(
        self, body: Sequence[ast.stmt], at: ast.AST, parameter: str = ""
    ) -> ast.FunctionDef:
        function: ast.FunctionDef = statement(
            f"def body_{next(self._numbers)}__({parameter}): pass", at
        )
        function.body = (
            self.declarations(_analysis.written(body), at) + self.block(body) or function.body
        )
        return function

    def _state(self, node: Any, blocks: Sequence[ast.AST]) -> ast.expr:
        """What the statement writes, and which of that matters afterwards."""
        written = _analysis.written(blocks)
        names = written - self._globals
        after, again = self._liveness.after[node], self._liveness.at_start.get(node, set())
        places = [
            f"('{name}', globals(), '{name}', False)" for name in sorted(written & self._globals)
        ]
        for place in _analysis.written_places(blocks):
            is_attribute = isinstance(place, ast.Attribute)
            key = repr(place.attr) if isinstance(place, ast.Attribute) else ast.unparse(place.slice)
            places.append(
                f"({ast.unparse(place)!r}, {ast.unparse(place.value)}, {key}, {is_attribute})"
            )
        return _expression(
            f"{RUNTIME}.State(lambda: [{', '.join(sorted(names))}], "
            f"{sorted(names & (after | again))}, {sorted(names & self._captured)}, "
            f"{sorted(names & again)}, [{', '.join('lambda: ' + place for place in places)}], "
            f"{getattr(node, 'has_jumps', False)})",
            node,
        )

    def visit_If(self, node: ast.If) -> Any:
        state = self._state(node, node.body + node.orelse)
        then, otherwise = self._define(node.body, node), self._define(node.orelse, node)
        call = f"{RUNTIME}.if_statement(test, {then.name}, {otherwise.name}, state)"
        return [then, otherwise, statement(call, node, test=self.visit(node.test), state=state)]

    def _loop(
        self,
        node: Any,
        kind: str,
        head: ast.expr,
        body: ast.FunctionDef,
        state: ast.expr,
        options: ast.expr,
    ) -> list[ast.stmt]:
        flags = ", ".join(node.stop_flags)
        arguments = f"head, lambda: [{flags}], {body.name}, state, lambda: options"
        call = f"{RUNTIME}.{kind}_statement({arguments})"
        return [body, statement(call, node, head=head, state=state, options=options)]

    @staticmethod
    def _take_options(node: ast.While | ast.For) -> ast.expr:
        for first in node.body[:2]:  # A flag may have been put before it.
            is_call = isinstance(first, ast.Expr) and isinstance(first.value, ast.Call)
            if is_call and ast.unparse(first).partition("(")[0].endswith("set_loop_options"):
                node.body.remove(first)
                return first.value  # type: ignore[attr-defined, no-any-return]
        return ast.Dict([], [])

    def visit_While(self, node: ast.While) -> Any:
        options, state = self._take_options(node), self._state(node, [node.test, *node.body])
        test = self._define([ast.copy_location(ast.Return(node.test), node.test)], node)
        head = _expression(test.name, node)
        return [
            test,
            *self._loop(node, "while", head, self._define(node.body, node), state, options),
        ]

    def visit_For(self, node: ast.For) -> Any:
        options, state = self._take_options(node), self._state(node, [node.target, *node.body])
        take_item = statement("target = item__", node, target=node.target)
        body = self._define([take_item, *node.body], node, "item__")
        return self._loop(node, "for", self.visit(node.iter), body, state, options)

    def visit_Assert(self, node: ast.Assert) -> Any:
        if _binds_or_suspends(node):
            return node
        test, message = self.visit(node.test), node.msg or ast.Constant(None)
        text = f"if __debug__: {RUNTIME}.assert_statement(test, lambda: message)"
        return statement(text, node, test=test, message=message)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        if node.value is None:  # A name that may become nonlocal cannot be annotated.
            return statement("pass", node)
        return statement("target = value", node, target=node.target, value=self.visit(node.value))

    def visit_Global(self, node: ast.Global | ast.Nonlocal) -> Any:
        return statement("pass", node)  # Each function gets its declarations at its top.

    visit_Nonlocal = visit_Global

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.Lambda) -> Any:
        return rewrite(node)

    visit_Lambda = visit_FunctionDef

    def visit_ClassDef(self, node: ast.AST) -> Any:
        return node

    visit_AsyncFunctionDef = visit_ClassDef

    def visit_Call(self, node: ast.Call) -> Any:
        if ast.unparse(node) == "super()" and self._self_name:
            return _expression(f"super(__class__, {self._self_name})", node)
        self.generic_visit(node)
        if not ast.unparse(node.func).startswith(RUNTIME + ".result"):
            node.func = _expression(f"{RUNTIME}.callee(f)", node.func, f=node.func)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        self.generic_visit(node)
        if _binds_or_suspends(*node.values[1:]):
            return node
        name = "and_" if isinstance(node.op, ast.And) else "or_"
        result = node.values[-1]
        for value in reversed(node.values[:-1]):
            result = _expression(f"{RUNTIME}.{name}(a, lambda: b)", node, a=value, b=result)
        return result

    def visit_Compare(self, node: ast.Compare) -> Any:
        operands = [node.left, *node.comparators]
        is_repeatable = not any(
            isinstance(n, (ast.Call, ast.NamedExpr)) for m in operands[1:-1] for n in ast.walk(m)
        )
        if len(node.ops) == 1 or not is_repeatable:
            return self.generic_visit(node)
        pairs: list[ast.expr] = [
            ast.copy_location(ast.Compare(copy.deepcopy(left), [op], [right]), node)
            for left, op, right in zip(operands, node.ops, operands[1:], strict=False)
        ]
        return self.visit(ast.copy_location(ast.BoolOp(ast.And(), pairs), node))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        is_not = isinstance(node.op, ast.Not)
        return _expression(f"{RUNTIME}.not_(x)", node, x=node.operand) if is_not else node

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        if _binds_or_suspends(node.body, node.orelse):
            return node
        text = f"{RUNTIME}.if_expression(test, lambda: a, lambda: b)"
        return _expression(text, node, test=node.test, a=node.body, b=node.orelse)


def rewrite(function: ast.FunctionDef | ast.Lambda) -> ast.FunctionDef | ast.Lambda:
    """Changes `function` in place. A generator stays as it is."""
    if isinstance(function, ast.Lambda):
        function.body = _Rewriter(function, []).visit(function.body)
        return function
    suspends = any(
        isinstance(n, (ast.Yield, ast.YieldFrom)) for n in _analysis.walk_scope(function.body)
    )
    if suspends or any("do_not_convert" in ast.unparse(d) for d in function.decorator_list):
        return function
    body = lower_jumps(function, RUNTIME)
    rewriter = _Rewriter(function, body)
    # The assignments move into inner functions, so something else must make their names local.
    names = " = ".join(sorted(rewriter.locals | {RESULT}))
    function.body = [
        *rewriter.declarations(rewriter.nonlocals, function),
        statement(f"if False: {names} = None", function),
        *rewriter.block(body),
    ]
    return function
