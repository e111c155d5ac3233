"""The entry point: parse a command line, carry it out, show an error as one line, and stop at Ctrl-C at any moment.

Options are made from the settings' own declarations. Nothing heavy is imported until the line is known to be good.
"""

import argparse
import errno
import gc
import logging
import os
import signal
import sys
import textwrap
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple, NoReturn

from wordclust import __version__
from wordclust.cli.commands import CLASS_COMMANDS, COMMANDS, MODEL_COMMANDS, Command
from wordclust.runtime.errors import Flag, InputError, command_line, notices, printable, suggest
from wordclust.runtime.memory import return_large_blocks
from wordclust.runtime.settings import Option, Threaded, options_of

_GC_OBJECTS = 300_000  # Garbage is collected after so many new objects. Imports make as many, and almost no garbage.
_STACK_BYTES = 8 << 20  # The compiler recurses deeply, and some systems give a thread little stack.
_MEMORY_SETTINGS = ("memory", "order", "ngrams", "k", "dims")  # A lower value of each takes less memory.
_WORD_ARGUMENTS = ("word", "words", "context")  # These are text, not paths.
_SECTIONS = ("", "classes", "language model", "vectors", "reading text")
_METAVARS = {int: "N", float: "X", str: "NAME"}
_OWN_METAVARS = {
    "word": "WORD", "memory": "SIZE", "numbers": "LANGUAGE", "tokenizer": "FILE", "text_pattern": "REGEX",
    "positions": "LIST",
}  # fmt: skip


class _Declaration(NamedTuple):
    """An argument, as argparse's `add_argument` takes it."""

    section: str  # of --help
    flags: list[str]
    keywords: dict[str, Any]


def main() -> NoReturn:
    """The work runs on a thread of its own, since the main thread sees no signal while it is inside a library."""
    # Our own threads share out the work, and starting idle ones for BLAS would only take time.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="\n")  # type: ignore[union-attr]
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    return_large_blocks()
    gc.set_threshold(_GC_OBJECTS)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: _exit(128 + received))

    def work() -> None:
        try:
            _exit(run(sys.argv[1:]))
        except BaseException:
            traceback.print_exc()
            _exit(1)

    threading.stack_size(_STACK_BYTES)
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    while True:
        worker.join(0.1)


@command_line()
def run(argv: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Printable())
    notices.addHandler(handler)
    notices.setLevel(logging.INFO)
    try:
        with suppress(SystemExit):  # argparse raises it after --help.
            _carry_out(*parse(argv))
        sys.stdout.flush()
    except InputError as error:
        notices.error("wordclust: error: %s", error)
        return 2
    except OSError as error:
        if _is_closed_pipe(error):
            return 0
        notices.error("wordclust: error: %s: %s", error.filename or "the output", error.strerror or error)
        return 2
    finally:
        notices.removeHandler(handler)
    return 0


def _is_closed_pipe(error: OSError) -> bool:
    """Whether a reader such as `head` has had enough. Windows calls a write after that an invalid argument."""
    if sys.platform == "win32" and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def _carry_out(command: Command, arguments: argparse.Namespace) -> None:
    from wordclust.runtime.parallel import use_threads

    module = "models" if command in MODEL_COMMANDS else "classes"
    try:
        with use_threads(arguments.settings.pop("threads", None)):
            getattr(import_module(f"wordclust.cli.{module}"), f"{command.name}_command")(arguments)
    except MemoryError:
        flags = " or ".join(str(Flag(name)) for name in _MEMORY_SETTINGS if name in _options(command))
        raise InputError("out of memory: give a smaller input", flags and f", or lower {flags}") from None


class _Printable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(record.getMessage())


def _exit(status: int) -> NoReturn:
    """End the process at once. Waiting for other threads, or for Python to free its arrays, would only take time."""
    if files := sys.modules.get("wordclust.runtime.files"):
        with suppress(AttributeError, OSError):  # The module may be only half imported.
            files.discard_unfinished()
    os._exit(status)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def parse(argv: Sequence[str]) -> tuple[Command, argparse.Namespace]:
    """The namespace's `settings` holds only those that were given, so that defaults stay where they are declared."""
    commands = {command.name: command for command in COMMANDS}
    if not argv or argv[0] in ("-h", "--help", "help", "--version"):
        print(f"wordclust {__version__}" if "--version" in argv[:1] else _overview())
        raise SystemExit
    if argv[0] not in commands:
        raise InputError(f"there is no command {argv[0]!r}: {suggest(argv[0], commands)}")
    command = commands[argv[0]]
    parser = make_parser(command)
    argv = _with_positions_joined(argv)
    arguments, unknown = parser.parse_known_args(argv[1:])
    if unknown and not unknown[0].startswith("-"):
        arguments, unknown = parser.parse_known_intermixed_args(argv[1:])
    if unknown:
        remedy = suggest(unknown[0].partition("=")[0], _flags(parser), f"see {parser.prog} --help")
        if owners := [c.name for c in COMMANDS if unknown[0].partition("=")[0] in _flags(make_parser(c))]:
            remedy = f"it is an option of {', '.join(owners)}"
        raise InputError(f"{command.name} does not take {unknown[0]}: {remedy}")
    values = vars(arguments)
    for name in _WORD_ARGUMENTS:  # Under an ASCII locale, Python leaves other bytes undecoded.
        if values.get(name):
            values[name] = os.fsencode(values[name]).decode(errors="replace")
    arguments.settings = {name: values.pop(name) for name in _options(command) if name in values}
    return command, arguments


def _with_positions_joined(argv: Sequence[str]) -> list[str]:
    """Join `--positions -2,1` by an equals sign, since argparse takes what starts with a minus for an option."""
    joined = list(argv)
    if "--positions" in joined[:-1]:
        place = joined.index("--positions")
        joined[place : place + 2] = ["=".join(joined[place : place + 2])]
    return joined


def _overview() -> str:
    text = "usage: wordclust COMMAND ...\n\nFind word classes in text, and make better n-gram models with them.\n"
    for title, commands in (("word classes", CLASS_COMMANDS), ("language models", MODEL_COMMANDS)):
        text += f"\n{title}:\n"
        for name, summary, *_ in commands:
            text += textwrap.fill(summary, 100, initial_indent=f"  {name:9}", subsequent_indent=" " * 11) + "\n"
    return text + "\nexamples:\n  wordclust cluster weekdays -k 10\n  wordclust cluster --help"


def make_parser(command: Command) -> argparse.ArgumentParser:
    positional = [argument for argument in command.arguments if not argument.flags.startswith("-")]
    required = [argument for argument in command.arguments if argument.options.get("required")]
    usage = [
        {"+": "{}...", "*": "[{}...]", "?": "[{}]"}.get(a.options.get("nargs", ""), "{}").format(a.metavar)
        for a in positional
    ]
    sweeps = "\nTo try several values of a setting, list them, as in -k 50,200." if command.sweeps else ""
    examples = "".join(f"\n  wordclust {example}" for example in command.examples)
    parser = _Parser(
        prog=f"wordclust {command.name}",
        usage=" ".join(["%(prog)s", *usage, *(f"-o {argument.metavar}" for argument in required), "[options]"]),
        description=f"{command.summary[0].upper()}{command.summary[1:]}.{sweeps}\n\nexamples:{examples}",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30),
        allow_abbrev=False,
        add_help=False,
    )
    main_options = command.main_options.split()
    leading, others = parser.add_argument_group("main options"), "more options" if main_options else "options"
    sections = {name: parser.add_argument_group(f"{others}: {name}" if name else others) for name in _SECTIONS}
    # The main options come first, in their own order, and all the others keep theirs.
    places = {flag: place for place, flag in enumerate(main_options)}
    declarations = sorted(_declarations(command), key=lambda each: places.get(each.flags[0], len(places)))
    for section, flags, keywords in declarations:
        if not flags[0].startswith("-"):
            parser.add_argument(*flags, **keywords)
        else:
            (leading if flags[0] in places else sections[section]).add_argument(*flags, **keywords)
    return parser


def _declarations(command: Command) -> Iterator[_Declaration]:
    for flags, metavar, help, options in command.arguments:
        kind = {"metavar": metavar} if metavar else {"action": "store_true"}
        yield _Declaration("", flags.split(), {"help": help, **kind, **options})
    for option in _options(command).values():
        if command.name in ("eval", "export", "mix") and option.name == "tokenize":
            option = option._replace(default=None, help=f"{option.help} (default: the model's)")
        is_single = option.has_commas or option.name == "threads"
        yield from _of_setting(option, command.sweeps and not is_single)
    yield _Declaration(
        "", ["--json"], {"action": "store_true", "help": "print one JSON value, and nothing else, on stdout"}
    )
    yield _Declaration("", ["-h", "--help"], {"action": "help", "help": "show this help"})


def _flags(parser: argparse.ArgumentParser) -> list[str]:
    return [flag for action in parser._actions for flag in action.option_strings]


def _options(command: Command) -> dict[str, Option]:
    options = options_of(Threaded, *command.groups)
    if command.sweeps:
        del options["method"]  # Its place is taken by --methods, which takes more names.
    return options


def _of_setting(option: Option, sweeps: bool) -> Iterator[_Declaration]:
    flag, help = "--" + option.name.replace("_", "-"), option.help.replace("%", "%%")
    flags = [f"-{option.name}", flag] if len(option.name) == 1 else [flag]
    keywords: dict[str, Any] = {"default": argparse.SUPPRESS, "help": help}
    if option.default is True:
        keywords |= {"action": argparse.BooleanOptionalAction, "help": f"{help} (on by default)"}
    elif option.kind is bool:
        hidden = {"action": "store_false", "dest": option.name, "help": argparse.SUPPRESS}
        yield _Declaration(option.section, [f"--no-{flag[2:]}"], keywords | hidden)
        keywords["action"] = "store_true"
    else:
        keywords["help"] += "" if option.default is None else f" (default: {option.default})"
        keywords["metavar"] = "|".join(option.choices) or _OWN_METAVARS.get(option.name, _METAVARS[option.kind])
        keywords["type"] = _converter(option, sweeps)
    yield _Declaration(option.section, flags, keywords)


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
