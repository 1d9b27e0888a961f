"""Replaces `break`, `continue` and early `return` by flags, which a graph can carry."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Sequence
from typing import Any

from tensorbrook.autograph._analysis import walk_scope

RESULT = "result__"
RETURNED = "returned__"


def statement(text: str, at: ast.AST, **parts: ast.AST) -> Any:
    """Parses `text`, with `parts` for the names that they are given under, at the line of `at`."""

    class Fill(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return parts.get(node.id, node)

    parsed = ast.parse(text).body[0]
    for node in ast.walk(parsed):
        for end, start in (("end_lineno", "lineno"), ("end_col_offset", "col_offset")):
            if start in node._attributes:
                setattr(node, start, getattr(at, start))
                setattr(node, end, getattr(at, start))
    return Fill().visit(parsed)


def can_reach_end(body: Sequence[ast.stmt]) -> bool:
    """Whether the block may end without a `return`."""

    def passes(node: ast.stmt) -> bool:
        if isinstance(node, ast.If):
            return can_reach_end(node.body) or can_reach_end(node.orelse)
        if isinstance(node, ast.With):
            return can_reach_end(node.body)
        if isinstance(node, ast.Try):
            blocks = [node.body + node.orelse, *(handler.body for handler in node.handlers)]
            return any(map(can_reach_end, blocks))
        if isinstance(node, (ast.While, ast.For)):
            is_endless = isinstance(node, ast.While) and getattr(node.test, "value", None) in (
                True,
            )
            breaks = any(isinstance(inner, ast.Break) for inner in walk_scope(node.body))
            return breaks or (not is_endless and can_reach_end(node.orelse))
        return not isinstance(node, (ast.Return, ast.Raise))

    return all(map(passes, body))


class _Lowering:
    """A jump sets a flag, and all that it skips is put under `if not flag`.

    Each loop gets `stop_flags`, which end it. Each `if` and loop that holds a jump, and each
    such guard, gets `has_jumps`: some of its paths leave variables unbound that they never read.
    """

    def __init__(self, lower_returns: bool) -> None:
        self._lower_returns = lower_returns
        self._loops: list[int] = []
        self._numbers = itertools.count()

    def block(self, body: Sequence[ast.stmt]) -> tuple[list[ast.stmt], set[str]]:
        """The new statements, and the flags that they may set."""
        lowered: list[ast.stmt] = []
        for i, node in enumerate(body):
            own, flags = self._statement(node)
            lowered += own
            if flags:
                is_jump = isinstance(node, (ast.Return, ast.Break, ast.Continue))
                rest, later = self.block([] if is_jump else body[i + 1 :])
                return lowered + self._unless(flags, rest), flags | later
        return lowered, set()

    def _unless(self, flags: set[str], body: list[ast.stmt]) -> list[ast.stmt]:
        if not body:
            return []
        guard = statement(f"if not ({' or '.join(sorted(flags))}): pass", body[0])
        guard.body, guard.has_jumps = body, True
        return [guard]

    def _statement(self, node: Any) -> tuple[list[ast.stmt], set[str]]:
        if isinstance(node, ast.Return) and self._lower_returns:
            value = statement(f"{RESULT} = value", node, value=node.value or ast.Constant(None))
            return [value, statement(f"{RETURNED} = True", node)], {RETURNED}
        if isinstance(node, (ast.Break, ast.Continue)):
            flag = f"{type(node).__name__.lower()}_{self._loops[-1]}__"
            return [statement(f"{flag} = True", node)], {flag}
        if isinstance(node, (ast.While, ast.For)):
            return self._loop(node)
        flags: set[str] = set()
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            for holder in [node, *getattr(node, "handlers", ()), *getattr(node, "cases", ())]:
                for field in ("body", "orelse", "finalbody"):
                    if isinstance(getattr(holder, field, None), list):
                        block, own = self.block(getattr(holder, field))
                        skipped = flags and field == "orelse" and not isinstance(node, ast.If)
                        setattr(holder, field, self._unless(flags, block) if skipped else block)
                        flags |= own
        node.has_jumps = bool(flags)
        return [node], flags

    def _loop(self, node: Any) -> tuple[list[ast.stmt], set[str]]:
        self._loops.append(number := next(self._numbers))
        node.body, flags = self.block(node.body)
        self._loops.pop()
        broke, continued = f"break_{number}__", f"continue_{number}__"
        if continued in flags:
            node.body.insert(0, statement(f"{continued} = False", node))
        node.stop_flags, node.has_jumps = sorted(flags - {continued}), bool(flags)
        before = [statement(f"{broke} = False", node)] if broke in flags else []
        (otherwise, later), node.orelse = self.block(node.orelse), []
        after = self._unless(set(node.stop_flags), otherwise) if node.stop_flags else otherwise
        return [*before, node, *after], flags - {broke, continued} | later


def lower_jumps(function: ast.FunctionDef, runtime: str) -> list[ast.stmt]:
    """The body of `function` without jumps out of an `if` or a loop."""
    blocks = [n for n in walk_scope(function.body) if isinstance(n, (ast.If, ast.While, ast.For))]
    returns_early = any(isinstance(node, ast.Return) for node in walk_scope(blocks))
    reaches_end = can_reach_end(function.body)
    body = _Lowering(returns_early).block(function.body)[0]
    if not returns_early:
        return body
    last = f"return {runtime}.result({RETURNED}, lambda: {RESULT}, {reaches_end})"
    return [statement(f"{RETURNED} = False", function), *body, statement(last, function.body[-1])]
