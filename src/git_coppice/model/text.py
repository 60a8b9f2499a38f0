"""Users' text, made safe to show and to paste."""

import re

_HIDDEN = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def redact(text: str) -> str:
    """Hide the user, password and query of every URL."""
    if "://" not in text:
        return text
    text = re.sub(r"(?<=://)[^/\s]*@", "***@", text)
    return re.sub(r"(://[^\s?'\"]*)\?[^\s'\"]+", r"\1?***", text)


def _escapes(match: re.Match[str]) -> str:
    undecodable = "\udc80" <= match[0] <= "\udcff"
    raw = match[0].encode(errors="surrogateescape" if undecodable else "surrogatepass")
    return "".join(f"\\x{byte:02x}" for byte in raw)


def visible(text: str) -> str:
    """One line that cannot steer a terminal: control characters and undecodable bytes become escapes."""
    return redact(text if text.isprintable() else re.sub(_HIDDEN, _escapes, text))


def quote(word: str) -> str:
    """One shell word, on one line."""
    if re.fullmatch(r"[\w@%+:,./-][\w@%+=:,./-]*", word):
        return word
    if word.isprintable() and "`" not in word:
        return "'" + word.replace("'", "'\"'\"'") + "'"
    return "$'" + re.sub(_HIDDEN + r"|[`'\\]", _escapes, word) + "'"


def command(*words: str, name: str | None = None, folder: str | None = None, program: str = "coppice") -> str:
    """A command to paste. `name` is its operand, which stays one even if it looks like an option."""
    if name is not None:
        words = (*words, "--", name) if name.startswith("-") else (words[0], name, *words[1:])
    return " ".join(map(quote, (program, *(("-C", folder) if folder else ()), *words)))


def count(number: int, noun: str) -> str:
    plural = (
        noun + "es"
        if noun.endswith(("ch", "ss"))
        else noun.removesuffix("y") + "ies"
        if noun[-1] == "y"
        else noun + "s"
    )
    return f"{number:,} {noun if number == 1 else plural}"


def some(names: list[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
