"""The value of one option that reads each common kind of annotated file. docs/text.md has the same table.

A file's extension chooses a recipe where it settles one. When a file is refused, they are tried on it in this order.
"""

from typing import Literal, NamedTuple


class Recipe(NamedTuple):
    title: str
    value: str
    suffixes: tuple[str, ...] = ()
    option: Literal["text_pattern", "text_field"] = "text_pattern"
    names: str = ""  # a pattern that finds what may stand for NAME in `value`, such as a file's tiers
    skips_lines: bool = False  # Otherwise it is advised only if it takes in nearly all of a file's lines.


# The first four match the start of an utterance and then repeat a choice, of which only the words are in the group.
_SUBTITLES = r"^\d+:[\d:.,]+(?: --> |,)\d+:.*+(?:<.*?>|\{\\.*?\}|([^\s<{]+|\S)|.|\n(?! *$))+"
_CHAT = r"^\*\w+:(?:\[(?:[^]\n]|\n\t)*\]|\x15.*?\x15|[&+@0][^\s>]*|\([\d:.]+\)|([^\s<>()@]+)|.|\n\t)+"
_USFM = (
    r"\\v\s+\S+(?:\\(?:f|x|fig)\s.*?\\(?:f|x|fig)\*|\\(?:m?s[pr]?|m?r|d|rem)\d?\b.*"  # notes and headings
    r"|\\(?!(?:v|c|id)\s)\+?[\w-]*\*?|[|][^\\]*|([^\s\\|]+)|\s|\n)+"  # other markers, their attributes, and the words
)
_TREES = r"^\((?:(?<=\()(?:(?:-NONE-|ID|CODE) )?[^\s()]+|([^\s()]+) ?\)|[() \t]|\n(?=[ \t)]))++$"
_TIER = r'(?:name = "NAME"|\G(?!\A))'  # \G goes on from the last match, until the next tier's quotes stop it.
_TIERS = r'name = "([\w -]+)"'
_WORDS = r'(?:[^"]*text = "")*(?:[^"]*\n\s*text = "(.+)")+'  # from one pause to the next
_MESSAGES = r"^\W?\[?\d+[/.-]\d.{9,22}?(?:\] | - )[^:\n]+: (?!\W?<.*>$)(.*(?:\n(?!\W*\d+[/.-]\d+[/.-]\d).*)*)"
_TIMES = r"^(?:\S+\s+){0,3}?(?:[\[(]?\d+[:.][\d:.,]+[\])]?[\s>-]+){1,2}+"  # after any ids

RECIPES = [
    Recipe("subtitles", _SUBTITLES, (".srt", ".vtt", ".sbv"), skips_lines=True),
    Recipe("CHAT", _CHAT, (".cha",), skips_lines=True),
    Recipe("USFM", _USFM, (".usfm",), skips_lines=True),
    Recipe("Toolbox", r"^\\tx? (.*(?:\n[^\\\n].*)*)", skips_lines=True),
    Recipe("interlinear blocks, with the text first", r"^(?<!.\n)(.+)"),
    Recipe("bracketed trees", _TREES, (".mrg", ".psd")),
    Recipe("vertical text", r"^<s\b.*\n(?:(?!</s>)(?:<.*>|([^\t\n]*).*)\n)++</s>", (".vrt", ".vert"), skips_lines=True),
    Recipe("a TextGrid's utterances", _TIER + r'[^"]*\n\s*text = "(.*)"', names=_TIERS, skips_lines=True),
    Recipe("a TextGrid's words", _TIER + _WORDS, names=_TIERS, skips_lines=True),
    Recipe("a chat export, such as WhatsApp's", _MESSAGES, skips_lines=True),
    Recipe("times and speakers", _TIMES + r"(?:<.+?>|\w+(?: \w+)?:)\s(.*)"),
    Recipe("times", _TIMES + "(.*)"),
    Recipe("labels at the start", r"^(?:(?:__label__|[A-Z]+:)\S+\s+)+(.*)"),
    Recipe("an id in brackets at the end", r"^(.*) \(\S+\)\s*$"),
    Recipe("word/TAG or word_TAG", r"^\s*(?:(\S+)[/_]\S++\s*)++$"),
    Recipe("word/TAG over several lines", r"(?<!\S)(?:(?<![/_]\.)(?:(\S+)[/_]\S++|[][= \n]))++"),
    Recipe("ELAN", 'TIER[@TIER_ID="NAME"]/ANNOTATION_VALUE', option="text_field", names=r'\sTIER_ID="(.+?)"'),
    Recipe("TMX", 'tuv[@lang="NAME"]/seg', option="text_field", names=r'<tuv [^>]*lang="(.+?)"'),
    Recipe("the BNC, and TEI with sentences", "s", option="text_field"),
    Recipe("TEI", "body/p|body/l|body/u|body/ab|!note", option="text_field"),
    Recipe("an element on each line", r"^\s*<\w[^>]*>([^<]*)</\w+>\s*$"),
]
