"""One Markdown table inside a document whose every other byte stays as it is."""

import re

COLUMNS = ("Branch", "Path", "Base", "Purpose", "Owner", "Created", "Status", "LastChecked", "Notes")
EMPTY = f"# Worktree Tracking\n\n| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}\n"
PRESERVED = "worktree removed, branch preserved"
_KNOWN = {column.lower() for column in COLUMNS}


def _spans(line: str) -> list[tuple[int, int]]:
    """Where each cell lies, with or without outer pipes."""
    pipes = [match.start() for match in re.finditer(r"\\.|\|", line) if match[0] == "|"]
    spans = list(zip([0, *(pipe + 1 for pipe in pipes)], [*pipes, len(line)], strict=True))
    if pipes and not line[: pipes[0]].strip("\ufeff \t"):
        spans.pop(0)
    if pipes and spans and not line[pipes[-1] + 1 :].strip():
        spans.pop()
    return spans


def _cells(line: str) -> list[str]:
    return [line[start:end].strip() for start, end in _spans(line)]


def _plain(cell: str) -> str:
    """A cell's text without the code marks, bold or link around it."""
    while match := re.fullmatch(r"\*\*(.+)\*\*|\[(.+)\]\(.*\)", cell):
        cell = match[1] or match[2]
    if match := re.fullmatch(r"(`+)\s*(.+?)\s*\1", cell):
        return match[2].replace("\\|", "|")
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", cell)


def _written(text: str) -> str:
    return re.sub(r"[\\|<`\[*]", r"\\\g<0>", re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text).strip(" "))


def _columns(line: str) -> list[str]:
    return [re.sub(r"[^a-z]", "", cell.lower()) for cell in _cells(line)]


def _header(lines: list[str]) -> int | None:
    """Of the tables with a Branch column, the first that is like ours. Examples in code or comments are no tables."""
    scores, closer = {}, ""
    for number, line in enumerate(lines[:-1]):
        text = line.strip("\ufeff \t\r\n")
        if closer:
            closer = "" if (closer in text if closer == "-->" else text.startswith(closer)) else closer
        elif fence := re.match(r"```+(?!.*`)|~~~+|<!--(?!.*-->)", text):
            closer = "-->" if fence[0] == "<!--" else fence[0]
        elif "|" in line and "branch" in (columns := _columns(line)):
            rule = _cells(lines[number + 1])
            if rule and all(re.fullmatch(r":?-+:?", cell) for cell in rule):
                scores[number] = len(_KNOWN.intersection(columns))
    return max(scores, key=lambda number: (scores[number] > len(COLUMNS) / 2 + 1, scores[number] > 1), default=None)


class Table:
    """`rows` are lines, each with its ending, and may be edited in place."""

    def __init__(self, lines: list[str], header: int) -> None:
        self._heading = lines[header].removeprefix("\ufeff")
        self._columns = _columns(self._heading)
        end = header + 2
        while end < len(lines) and self._is_row(lines[end].lstrip()):
            end += 1
        self._newline = self._heading[len(self._heading.rstrip("\r\n")) :]
        self._open_ended = not lines[-1].endswith(("\r", "\n"))
        lines[-1] += self._newline * self._open_ended
        self._before, self.rows, self._after = lines[: header + 2], lines[header + 2 : end], lines[end:]

    def _is_row(self, line: str) -> bool:
        if "|" not in line or line.startswith(("# ", "## ", "> ")):
            return False
        return (
            line.startswith("|")
            or not self._heading.lstrip().startswith("|")
            or len(_cells(line)) == len(self._columns)
        )

    @classmethod
    def parse(cls, text: str) -> "Table | None":
        lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
        header = _header(lines)
        return None if header is None else cls(lines, header)

    def text(self) -> str:
        text = "".join((*self._before, *self.rows, *self._after))
        return text.removesuffix(self._newline) if self._open_ended else text

    def get(self, row: int, column: str) -> str:
        return _plain(dict(zip(self._columns, _cells(self.rows[row]), strict=False)).get(column, ""))

    def _line(self, cells: list[str]) -> str:
        indent = self._heading[: len(self._heading) - len(self._heading.lstrip())]
        bare = not self._heading.lstrip().startswith("|") and len(cells) > 1 and cells[0] and cells[-1]
        return indent + (" | ".join(cells) if bare else f"| {' | '.join(cells)} |") + self._newline

    def append(self, values: dict[str, str]) -> None:
        self.rows.append(self._line([_written(values.get(column, "")) for column in self._columns]))

    def with_values(self, row: int, values: dict[str, str]) -> str:
        """A row's line with these cells changed."""
        line = self.rows[row]
        if len(_cells(line)) < len(self._columns):
            line = self._line(_cells(line) + [""] * (len(self._columns) - len(_cells(line))))
        body = line.rstrip("\r\n")
        for column, (start, end) in reversed(list(zip(self._columns, _spans(body), strict=False))):
            if column in values and _plain(body[start:end].strip()) != values[column]:
                line = f"{line[:start]} {_written(values[column])} {line[end:]}"
        return line

    def without_note(self, row: int) -> str:
        return re.sub(rf"(; )?{PRESERVED}( \(protected\))?", "", self.rows[row])

    def with_note(self, row: int, note: str) -> str:
        column = "notes" if "notes" in self._columns else "status"
        old = self.get(row, column)
        if not old or old == "-" or note in old:
            return self.with_values(row, {column: old if note in old else note})
        line = self.rows[row]
        start, end = _spans(line.rstrip("\r\n"))[self._columns.index(column)]
        end = start + len(line[start:end].rstrip())
        return f"{line[:end]}; {note}{line[end:]}"
