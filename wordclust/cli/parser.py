"""From a command line to arguments. Options are made from the settings' own declarations."""

import argparse
import os
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from wordclust import __version__
from wordclust.cli.commands import COMMANDS, Command
from wordclust.runtime.errors import InputError, suggest
from wordclust.runtime.settings import Option, Threaded, options_of

_WORDS = ("word", "words", "context")  # arguments that are text, not paths
_SECTIONS = ("", "classes", "language model", "vectors", "reading text")
_METAVARS = {int: "N", float: "X", str: "NAME"}
_OWN_METAVARS = {"word": "WORD", "memory": "SIZE", "numbers": "LANGUAGE", "tokenizer": "FILE"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def parse(argv: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    """The namespace's `settings` holds only those that were given, so that defaults stay where they are declared."""
    commands = {command.name: command for command in COMMANDS}
    if not argv or argv[0] in ("-h", "--help", "help", "--version"):
        print(f"wordclust {__version__}" if "--version" in argv[:1] else overview())
        raise SystemExit
    if argv[0] not in commands:
        raise InputError(f"there is no command {argv[0]!r}: {suggest(argv[0], commands)}")
    command = commands[argv[0]]
    parser = make_parser(command)
    arguments, unknown = parser.parse_known_args(argv[1:])
    if unknown and not unknown[0].startswith("-"):
        arguments, unknown = parser.parse_known_intermixed_args(argv[1:])
    if unknown:
        remedy = suggest(unknown[0].partition("=")[0], _flags(parser), f"see {parser.prog} --help")
        if owners := [c.name for c in COMMANDS if unknown[0].partition("=")[0] in _flags(make_parser(c))]:
            remedy = f"it is an option of {', '.join(owners)}"
        raise InputError(f"{command.name} does not take {unknown[0]}: {remedy}")
    values = vars(arguments)
    for name in _WORDS:  # under an ASCII locale, Python leaves other bytes undecoded
        if values.get(name):
            values[name] = os.fsencode(values[name]).decode(errors="replace")
    arguments.settings = {name: values.pop(name) for name in _options(command) if name in values}
    return command, arguments


def overview() -> str:
    lines = [
        textwrap.fill(c.summary, 100, initial_indent=f"  {c.name:9}", subsequent_indent=" " * 11) for c in COMMANDS
    ]
    return (
        "usage: wordclust COMMAND ...\n\nWord classes from text, and n-gram language models smoothed with them.\n\n"
        + "\n".join(["commands:", *lines])
        + "\n\nexamples:\n  wordclust compare sotu\n  wordclust cluster --help"
    )


def make_parser(command: Command) -> argparse.ArgumentParser:
    positional = [argument for argument in command.arguments if not argument.flags.startswith("-")]
    required = [argument for argument in command.arguments if argument.options.get("required")]
    usage = [
        {"+": "{}...", "*": "[{}...]", "?": "[{}]"}.get(a.options.get("nargs", ""), "{}").format(a.metavar)
        for a in positional
    ]
    sweeps = "\nAny setting that takes a value takes a list, such as -k 50,200." if command.sweeps else ""
    parser = _Parser(
        prog=f"wordclust {command.name}",
        usage=" ".join(["%(prog)s", *usage, *(f"-o {argument.metavar}" for argument in required), "[options]"]),
        description=f"{command.summary[0].upper()}{command.summary[1:]}.{sweeps}",
        epilog="examples:\n" + "".join(f"  wordclust {example}\n" for example in command.examples),
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30),
        allow_abbrev=False,
    )
    for flags, metavar, help, options in command.arguments:
        kind: dict[str, Any] = {"metavar": metavar} if metavar else {"action": "store_true"}
        parser.add_argument(*flags.split(), help=help, **kind, **options)
    parser.add_argument("--json", action="store_true", help="print one JSON value, and nothing else, on stdout")
    sections: dict[str, Any] = {}
    for option in _options(command).values():
        if option.section not in sections:
            sections[option.section] = parser.add_argument_group(option.section) if option.section else parser
        if command.name in ("eval", "export", "mix") and option.name == "tokenize":
            option = option._replace(default=None, help=f"{option.help} (default: the model's)")
        _add_option(sections[option.section], option, command.sweeps and option.name != "threads")
    return parser


def _flags(parser: argparse.ArgumentParser) -> list[str]:
    return [flag for action in parser._actions for flag in action.option_strings]


def _options(command: Command) -> dict[str, Option]:
    options = options_of(Threaded, *command.groups)
    if command.sweeps:
        del options["method"]  # --methods takes more names than this does
    return dict(sorted(options.items(), key=lambda item: _SECTIONS.index(item[1].section)))


def _add_option(section: Any, option: Option, sweeps: bool) -> None:
    flag, help = "--" + option.name.replace("_", "-"), option.help.replace("%", "%%")
    flags = [f"-{option.name}", flag] if len(option.name) == 1 else [flag]
    if option.default is True:
        help += " (on by default)"
        section.add_argument(flag, action=argparse.BooleanOptionalAction, default=argparse.SUPPRESS, help=help)
    elif option.kind is bool:
        section.add_argument(flag, action="store_true", default=argparse.SUPPRESS, help=help)
    else:
        help += "" if option.default is None else f" (default: {option.default})"
        metavar = "|".join(option.choices) or _OWN_METAVARS.get(option.name, _METAVARS[option.kind])
        section.add_argument(
            *flags, type=_converter(option, sweeps), metavar=metavar, default=argparse.SUPPRESS, help=help
        )


def _converter(option: Option, sweeps: bool) -> Callable[[str], Any]:
    def one(text: str) -> Any:
        try:
            value = option.kind(text)
        except ValueError:
            value = text
        try:
            return option.check(value)
        except InputError as error:
            raise argparse.ArgumentTypeError(error) from None

    return (lambda text: [one(part.strip()) for part in text.split(",")]) if sweeps else one
