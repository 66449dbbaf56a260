"""Leaving out the headers and quoted replies of a mail that is stored as plain text."""

import itertools
import re

from indexer.text.languages import everywhere

HEADER = re.compile(r"\*?([^\W\d][\w -]{0,30}?) ?:\*?(?: (.*)|$|(?<=[^\x00-\x7f]:)(.*))")
REPLY_MARKS = re.compile(
    r"\A(?:(?:re|fwd?|aw|wg|tr|rv|res|enc|antw|回复|转发) ?: ?)++", re.IGNORECASE
)
ATTRIBUTION = re.compile(r"[\d@]|wrote")
FEWEST_HEADERS = 2


def without_envelope(lines: list[str]) -> tuple[list[str], bool]:
    """The lines that the writer wrote, and whether the text is a mail."""
    lines = lines.copy()
    has_headers = _drop_headers(lines)
    has_reply = _drop_attributions(lines)
    if is_mail := has_headers or has_reply:
        lines = ["" if line.startswith(">") else line for line in lines]
    return lines, is_mail


def _drop_headers(lines: list[str]) -> bool:
    """Empty each run of "Name: value" lines that has several of a mail's names. Subjects stay."""
    headers = [
        (n, found)
        for n, line in enumerate(lines)
        if ":" in line[:34]
        if (found := HEADER.match(line))
    ]
    subjects, has_dropped = everywhere("subject_headers"), False
    for _, members in itertools.groupby(enumerate(headers), lambda each: each[1][0] - each[0]):
        run = [header for _, header in members]
        names = {found[1].lower() for _, found in run}
        if len(names & everywhere("mail_headers")) + bool(names & subjects) >= FEWEST_HEADERS:
            has_dropped = True
            for number, found in run:
                value = (found[2] or found[3] or "") if found[1].lower() in subjects else ""
                lines[number] = REPLY_MARKS.sub("", value)
    return has_dropped


def _drop_attributions(lines: list[str]) -> bool:
    """Empty each line such as "On 3 March, X wrote:" that leads into a quotation."""
    has_dropped = False
    for number in [n for n, line in enumerate(lines) if line.endswith(":")]:
        is_quoting = "".join(lines[number + 1 : number + 3]).startswith(">")
        if is_quoting and ATTRIBUTION.search(lines[number]):
            lines[number], has_dropped = "", True
    return has_dropped
