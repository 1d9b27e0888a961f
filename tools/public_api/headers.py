"""The public declarations of a C or C++ header, one a line.

This reads the style of this project's headers, not all of C++. It leaves out private members,
bodies, the namespaces for details, and a paragraph whose comment says "the library's own use".
"""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

TOKEN = re.compile(r"""\w[\w.']*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|::|\.\.\.|&&|\|\||->|==|\S""")
OWN_USE = re.compile(r"^ *///.*library's own use.*\n(?:(?!\};).+\n)*", re.MULTILINE)
DEFINE = re.compile(r"^#define (\w+)(\(.*?\)| .*)?", re.MULTILINE)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
RECORDS = ("class", "struct", "union")
PUBLIC_BASE = "brook::detail::SmallVector"  # Its members are those of Shape.


def declarations(header: Path, language: str) -> Iterator[str]:
    text = OWN_USE.sub("", header.read_text(encoding="utf-8"))
    for name, rest in DEFINE.findall(text):
        if rest and "_DETAIL_" not in name and f"#undef {name}\n" not in text:
            yield f"#define {name}{rest if rest.startswith('(') else ''}"
    for scope, line in Parser(TOKEN.findall(preprocessed(text, language))).members("", "public"):
        if ("detail" not in scope or scope == PUBLIC_BASE) and not re.search(r"\bImpl\b", line):
            yield f"{scope}: {line}" if scope else line


def preprocessed(text: str, language: str) -> str:
    """With its own macros expanded, and nothing from other headers or from the machine."""
    flags = ["-E", "-P", "-undef", "-w", "-DBROOK_API=", "-DTF_CAPI_EXPORT=", "-x", language, "-"]
    standard = "-std=c++20" if language == "c++" else "-std=c11"
    alone = re.sub(r"^# *(include|pragma).*", "", text, flags=re.MULTILINE)
    command = [os.environ.get("CXX", "c++"), standard, *flags]
    return subprocess.check_output(command, input=alone, encoding="utf-8")


def spelled(tokens: list[str]) -> str:
    """One layout for each sequence of tokens."""
    text = ""
    for before, token in zip(["(", *tokens], tokens, strict=False):
        is_word = re.match(r"\w", token) and re.search(r"[\w>)\]&*]$|\.\.\.", before)
        is_spaced = {before, token} & {"=", ":", "||", "->"} and "operator" not in (before, token)
        text += " " + token if is_word or is_spaced or before == "," else token
    return text.replace("operator= (", "operator=(")


def outermost(tokens: list[str]) -> list[str]:
    """The tokens, with those inside brackets of any kind, angles too, replaced by ""."""
    result, opened = [], [""]
    for index, token in enumerate(tokens):
        if token == opened[-1]:
            opened.pop()
        result.append(token if len(opened) == 1 else "")
        is_operator = "operator" in tokens[max(0, index - 2) : index]
        if token in CLOSERS:
            opened.append(CLOSERS[token])
        elif token == "<" and opened[-1] in ("", ">") and not is_operator:
            opened.append(">")
    return result


class Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.pending = ["}", *reversed(tokens)]

    def group(self) -> list[str]:
        """Takes the next token, and if that opens a bracket, all up to its end."""
        tokens = [self.pending.pop()]
        if tokens[0] in CLOSERS:
            while self.pending[-1] != CLOSERS[tokens[0]]:
                tokens += self.group()
            tokens.append(self.pending.pop())
        return tokens

    def head(self) -> list[str]:
        """Takes a declaration up to its semicolon, or to the brace of its body."""
        tokens: list[str] = []
        while self.pending[-1] != ";":
            if self.pending[-1] == "{":
                outer = outermost(tokens)
                is_braced_field = not {"(", "namespace", "enum", *RECORDS} & set(outer)
                is_assigned = is_braced_field or ("=" in outer and "operator" not in outer)
                is_requirement = "requires" in outer[-1:] or outer.count("requires") == 2
                is_initializer = ")" in outer and ":" in outer and tokens[-1] not in (")", "}")
                if not (is_assigned or is_initializer or (is_requirement and "{" not in outer)):
                    break
            tokens += self.group()
        return tokens

    def members(self, scope: str, access: str) -> Iterator[tuple[str, str]]:
        """(scope, declaration) up to the closing brace. A field has its position before it."""
        fields = 0
        while self.pending[-1] != "}":
            if self.pending[-1] in ("public", "protected", "private"):
                access = self.pending.pop()
                self.pending.pop()
                continue
            head = self.head()
            outer = outermost(head)
            if self.pending[-1] == "{" and {"namespace", "enum", *RECORDS} & set(outer):
                found = list(self.block(scope, head))
            else:
                self.group()  # The semicolon, or the body.
                if "(" in outer and ":" in outer:  # A constructor's initializers.
                    head = head[: outer.index(":")]
                found = [(scope, spelled(head))] if is_interface(head) else []
                if found and is_field(head):
                    found, fields = [(scope, f"[{fields}] {spelled(head)}")], fields + 1
            if access != "private":
                yield from ((s, f"protected {x}" if access != "public" else x) for s, x in found)
        self.pending.pop()

    def block(self, scope: str, head: list[str]) -> Iterator[tuple[str, str]]:
        """A namespace, a class or an enum."""
        outer = outermost(head)
        start = max(i for i, word in enumerate(outer) if word in ("namespace", "enum", *RECORDS))
        end = outer.index(":") if ":" in outer else len(head)
        inner = "::".join(filter(None, [scope, spelled(head[start + 1 : end])]))
        if "enum" in outer:
            items = "".join(self.group()[1:-1]).strip(",").split(",")
            body = [(inner, x if "=" in x else f"[{i}] {x}") for i, x in enumerate(items)]
        else:
            self.pending.pop()
            body = list(self.members(inner, "private" if head[start] == "class" else "public"))
        if "namespace" not in outer:
            names = self.head()  # Those of a typedef.
            yield scope, spelled(head + names)
        yield from body


def is_interface(head: list[str]) -> bool:
    outer = set(outermost(head))
    is_announcement = outer & set(RECORDS) and not outer & {"typedef", "("}
    is_friend = "friend" in outer and "operator" not in outer
    return bool(head) and not (is_announcement or is_friend or "static_assert" in outer)


def is_field(head: list[str]) -> bool:
    outer = outermost(head)
    declarator = outer[: outer.index("=")] if "=" in outer else outer
    is_function = "(" in declarator and head[outer.index("(") + 1] != "*"
    others = {"using", "typedef", "static", "constexpr", "concept", "extern", "operator"}
    return not is_function and not others & set(declarator)
