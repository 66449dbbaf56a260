"""Telling lines of prose from code, logs, contents, running headers and speakers' names."""

import re
from collections import Counter

SHORT_LINE = 100
"""Up to this length, two lines that differ only in their figures are the same line."""
FIGURES = re.compile(r"\d+| [ivx]++\Z")
RUNNING = 3
"""A line that is no sentence and comes this often is a running header, and is not read at all."""

TIME = r"[\[(]?(?>[\d/., -]{0,14}?\d?\d:\d\d)[\d:.,]*+(?i: ?[ap]m)?[\])]?"
NAME = r"[^\W\d][\w'.-]*+(?: [^\W\d][\w'.-]*+| \d++){0,2}(?: \([\w ]{1,20}\))?"
# A time, a name or both, before a colon or the end of the line. A time alone needs neither.
SPEAKER = re.compile(rf"({TIME}[ -]*+)?({NAME})?(,? {TIME})?(?:: |$|(?(1)(?(2)(?!))|(?!)))")
LEVELS = "TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERR(?:OR)?|SEVERE|CRIT(?:ICAL)?|FATAL|LOG"
LOG = re.compile(
    rf".{{0,30}}?\d:\d\d:\d\d.{{0,60}}?(?:\b(?:{LEVELS})\b|\w\[\d++\]:|\[(?i:{LEVELS}))"
)

# From a sign that no word of a sentence has, to the next space. Starting with a set of characters
# lets the search skip quickly over the rest.
CODE_WORD = re.compile(
    r"""[=_{}\\$^(\[<.:/;-]
    (?: (?<=[=_{}\\$^]) | (?<=\w[(\[<]) | (?<=\w\.)\w++\.\w\w | (?<=:): | (?<=\d:)\d
      | (?<=/)\w[\w.-]*+/ | (?<=\);) | (?<=-)(?:>|--) )\S*+""",
    re.ASCII | re.VERBOSE,
)
NO_LETTERS = re.compile(r"(?<!\S)[!-@\[-`{-~]++(?!\S)")
CONTENTS = re.compile(r"\. ?\. ?\. ?\. ?(?:\d++|[ivx]++)\Z")
"""The end of a line in a table of contents."""
CODE_SHARE, LONE_CODE_SHARE = 0.33, 0.5
SENTENCE = 6
"""A line with at least this many words, and few that are code, is prose."""
# In the string of each line's kind, C is code by itself, c is code beside more code, s is short and
# p is prose. Short lines inside a run of code, or next to it, belong to it. T is in the contents.
CODE_RUN = re.compile(r"T(?:[^T]{0,8}+T)*+|s{0,2}[Cc](?:s{0,6}+[Cc])++s{0,2}|C")


def prose_lines(lines: list[str], *, has_pages: bool) -> list[str]:
    """Code becomes empty lines. Repeats are taken out, so that a sentence runs on across a page."""
    return _without_repeats(_without_code(_without_speakers(lines)), 2 if has_pages else RUNNING)


def _without_speakers(lines: list[str]) -> list[str]:
    """Cut off the time at the start of a line, and a name before a colon that comes again."""
    labels = [
        (number, found)
        for number, line in enumerate(lines)
        if ":" in line[:50] and not LOG.match(line) and (found := SPEAKER.match(line))
    ]
    if len(labels) < 2:
        return lines
    counts, lines = Counter(found[2] for _, found in labels), lines.copy()
    for number, found in labels:
        if found[1] or found[3] or counts[found[2]] > 1:
            lines[number] = f"| {found.string[found.end() :]}"  # The bar stops unwrapping.
    return lines


def _without_code(lines: list[str]) -> list[str]:
    kinds = "".join(map(_kind, lines))
    if not kinds.strip("ps"):
        return lines
    kinds = CODE_RUN.sub(lambda run: "x" * len(run[0]), kinds)
    return ["" if kind == "x" else line for line, kind in zip(lines, kinds, strict=True)]


def _kind(line: str) -> str:
    if line[-1:].isalnum() and CONTENTS.search(line[-16:]):
        return "T"
    if not line or (len(line) > 2 * SHORT_LINE and ". " in line):
        return "p"
    words = line.count(" ") + 1
    if not line.isascii():
        words += (len(line.encode()) - len(line)) // 4  # Chinese has no spaces to count.
    if signs := len(CODE_WORD.findall(line)):
        share = (signs + len(NO_LETTERS.findall(line)) / 2) / words
        if (share >= LONE_CODE_SHARE and signs > 1) or LOG.match(line):
            return "C"
        if share >= CODE_SHARE or (share >= CODE_SHARE / 2 and line[-1] != "." and words < 12):
            return "c"
    is_plain = words >= SENTENCE and not (signs or line[-1].isdigit())
    return "p" if is_plain or line[-1] in ".?!。" else "s"


def _without_repeats(lines: list[str], running: int) -> list[str]:
    forms = [FIGURES.sub("", line) if len(line) <= SHORT_LINE else line for line in lines]
    counts = Counter(forms)
    if all(count == 1 for form, count in counts.items() if form):
        return lines
    kept, seen = [], set()
    for line, form in zip(lines, forms, strict=True):
        is_running = (
            counts[form] >= running and len(form) <= SHORT_LINE and form[-1:] not in ".?!。"
        )
        if not line or not (is_running or form in seen):
            kept.append(line)
        seen.add(form)
    return kept
