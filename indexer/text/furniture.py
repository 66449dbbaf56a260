"""Leaving out what surrounds a page or a letter: menus, banners, greetings and disclaimers.

A paragraph is furniture if most of its words are on the languages' lists of such words. Since an
article can be about cookies or privacy, only paragraphs before or after the prose are left out.
"""

import re

from indexer.text.languages import everywhere

WORD = re.compile(r"[^\W\d_]{2,}")
MENU = re.compile(r" [|·•»>/] ")
COPYRIGHT = re.compile(r"(?:©|copyright|\(c\))\W{0,5}\d{4}")
SHORT, LONGEST = 50, 1500
"""The most characters in a menu item, and in a banner."""
SHARE_OF_SHORT, SHARE_OF_LONG, SHARE_OF_MENU, SHARE_WITH_ONE_CUE = 0.6, 0.5, 0.25, 0.75


def without_furniture(paragraphs: list[str], title: str, *, is_mail: bool) -> list[str]:
    subject = {word[:5] for word in WORD.findall(title.lower())}
    marks = [_kind(each, subject) if is_mail or len(each) <= SHORT else "?" for each in paragraphs]
    # Long paragraphs take time to judge, so that is done from each end as far as the prose.
    for numbers in (range(len(marks)), range(len(marks) - 1, -1, -1)):
        for number in numbers:
            if marks[number] == "?":
                marks[number] = _kind(paragraphs[number], subject)
            if marks[number] == "p":
                break
    kinds = "".join(marks)
    if "f" not in kinds and "g" not in kinds:
        return paragraphs
    first, last = kinds.find("p"), kinds.rfind("p")
    if first < 0:
        return [each for each, kind in zip(paragraphs, kinds, strict=True) if kind != "g"]
    head, body, tail = kinds[:first], kinds[first : last + 1], kinds[last + 1 :]
    # Short lines go with the furniture that parts them from the prose.
    head = re.sub(r"(?:s{0,8}+f){2,}+|[fg]", _crossed_out, head)
    tail = re.sub(r"[fg]s{0,8}", _crossed_out, tail)
    body = re.sub(r"g[sf]{0,8}|f" if is_mail else "g", _crossed_out, body)
    return [each for each, kind in zip(paragraphs, head + body + tail, strict=True) if kind != "x"]


def _crossed_out(found: re.Match[str]) -> str:
    return "x" * len(found[0])


def _kind(paragraph: str, subject: set[str]) -> str:
    """p for prose, s for a short line, f for furniture, and g for a greeting or a sign-off."""
    lower, cues = paragraph[:LONGEST].lower(), everywhere("furniture_cues")
    is_menu = (
        len(paragraph) < LONGEST and paragraph[-1] != "." and bool(MENU.search(paragraph, 0, SHORT))
    )
    is_short = len(paragraph) <= SHORT
    if len(paragraph) < 4 * SHORT and COPYRIGHT.match(lower):
        return "f"
    if not (is_short or is_menu) and cues.isdisjoint(lower.replace(".", " ").split()):
        return "p"
    words = WORD.findall(lower)
    otherwise = "s" if is_short and paragraph[-1] not in ".?!。" else "p"
    is_formula = is_short and len(words) <= (2 if paragraph[-1] == "." else 5)
    if is_formula and not everywhere("greetings").isdisjoint(words):
        return "g"
    telling = [word for word in words if word not in everywhere("stop_words")]
    listed = [word for word in telling if word in cues or word in everywhere("furniture_words")]
    own_cues = {word[:5] for word in listed if word in cues}
    if not listed or own_cues & subject:
        return otherwise
    share = len(listed) / len(telling)
    if is_menu or otherwise == "s":
        is_furniture = share >= (SHARE_OF_MENU if is_menu else SHARE_OF_SHORT)
    elif len(own_cues) > 1:
        is_furniture = share >= SHARE_OF_LONG
    else:
        is_furniture = bool(own_cues) and share >= SHARE_WITH_ONE_CUE and len(set(listed)) > 2
    return "f" if is_furniture else otherwise
