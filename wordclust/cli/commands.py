"""Every command's arguments, settings and help. Command X is carried out by `X_command` in its module."""

from typing import Any, NamedTuple

from wordclust.classes.settings import ApplySettings, ReadSettings, WriteSettings
from wordclust.experiment.settings import DEFAULT_METHODS, WORD_MODELS, ShareSettings
from wordclust.lm.settings import ExportSettings, ModelSettings, TopSettings, TrainSettings
from wordclust.methods.settings import ClusterSettings
from wordclust.report.settings import TreeSettings
from wordclust.runtime.settings import Seeded, Settings
from wordclust.text.settings import TaggedSettings, TextSettings, TokenSettings
from wordclust.vectors.settings import VectorFileSettings, VectorSettings, WindowSettings


class Argument(NamedTuple):
    """An input or an output, as against a setting."""

    flags: str
    metavar: str | None
    help: str
    options: dict[str, Any] = {}  # noqa: RUF012


class Command(NamedTuple):
    name: str
    module: str
    summary: str
    arguments: list[Argument]
    groups: list[type[Settings]]
    examples: list[str]
    sweeps: bool = False  # whether each setting takes a list parted by commas


_TEXT = "files, folders or globs; - for stdin; or a name: sotu, ptb, ptb:test, nltk:brown"
CORPUS = Argument("corpus", "CORPUS", _TEXT, {"nargs": "+"})
COUNTED = Argument("corpus", "CORPUS", f"{_TEXT}; or count files", {"nargs": "+"})
TEXT = Argument("text", "TEXT", _TEXT, {"nargs": "+"})
CLASSES = Argument("classes", "CLASSES", "a class file: ours, wcluster's, ClusterCat's, mkcls's or SRILM's")
MODEL = Argument("model", "MODEL", "a file from wordclust train")
ITS_CORPUS = Argument("--corpus", "CORPUS", "the text, which gives counts and a tree to any classes", {"nargs": "+"})
VALID = Argument("--valid", "TEXT", "text to fit the weights on (default: a part of the corpus)")
SCHEDULER = Argument("--scheduler", "ADDRESS", "spread the work over this Dask cluster, such as tcp://host:8786")
TO_FILE = Argument("-o --output", "FILE", "write here, not to stdout; .gz, .bz2, .xz and .zst are compressed")
TO_FOLDER = Argument("-o --output", "DIR", "folder for the report, tables and class files (default: results/NAME)")

COMMANDS = [
    Command(
        "compare",
        "experiments",
        "rank clustering methods by the held-out perplexity of the models that their classes smooth",
        [
            CORPUS,
            VALID,
            Argument("--test", "TEXT", "text to score (default: a part of the corpus)"),
            Argument(
                "--methods --method",
                "A,B",
                f"{', '.join(DEFAULT_METHODS)} (default: all those); or {', '.join(WORD_MODELS)}",
            ),
            Argument("--classes", "FILE", "rank these classes too; may be repeated", {"action": "append"}),
            TO_FOLDER,
        ],
        [ClusterSettings, ModelSettings, ShareSettings, TextSettings, ReadSettings],
        ["compare sotu", "compare novels/ --tokenize prose --lowercase --methods exchange -k 50,100,200,400"],
        sweeps=True,
    ),
    Command(
        "run",
        "experiments",
        "run or resume the experiment that a config describes",
        [Argument("config", "CONFIG", "a TOML file; the config.toml that compare writes is one"), TO_FOLDER, SCHEDULER],
        [],
        ["run experiments/methods.toml -o results/methods"],
    ),
    Command(
        "cluster",
        "classes",
        "find word classes",
        [
            COUNTED,
            Argument("--init", "CLASSES", "start from this class file, and take in new words"),
            TO_FILE,
            SCHEDULER,
        ],
        [ClusterSettings, WriteSettings, TextSettings, ReadSettings],
        ["cluster news.txt -k 200 -o news.tsv", "cluster news.txt -k 1000 --format paths -o news.paths"],
    ),
    Command(
        "tree",
        "classes",
        "draw the dendrogram above some classes",
        [
            CLASSES,
            ITS_CORPUS,
            Argument("-o --output", "FILE", ".html to explore, .svg, .png, .pdf, or .nwk for Newick"),
        ],
        [TreeSettings, TextSettings, ReadSettings],
        ["tree news.paths --word monday", "tree news.tsv --corpus news.txt -o news.html"],
    ),
    Command(
        "apply",
        "classes",
        "rewrite text as classes or bit strings, line for line",
        [CLASSES, TEXT, ITS_CORPUS, TO_FILE],
        [ApplySettings, TextSettings, ReadSettings],
        ["apply news.tsv test.txt", "apply news.paths test.txt --bits 6"],
    ),
    Command(
        "score",
        "classes",
        "measure classes against a corpus, other classes or tags",
        [
            CLASSES,
            Argument("text", "CORPUS", "text on which to measure AMI", {"nargs": "*", "default": []}),
            Argument("--corpus", "CORPUS", "the same, as an option", {"nargs": "+"}),
            Argument("--against", "CLASSES", "another class file, to measure agreement with"),
            Argument("--tagged", "TEXT", "word/TAG lines, CoNLL-U or nltk:NAME", {"nargs": "+"}),
        ],
        [TaggedSettings, TextSettings, ReadSettings],
        ["score news.tsv news.txt", "score news.tsv --against news.paths --tagged gold.conllu"],
    ),
    Command(
        "train",
        "models",
        "train a language model: plain Kneser-Ney, or smoothed with classes",
        [
            CORPUS,
            VALID,
            Argument("--classes", "FILE", "smooth with these classes; may be repeated", {"action": "append"}),
            Argument("-o --output", "MODEL", "the model file to write", {"required": True}),
        ],
        [TrainSettings, Seeded, TextSettings, ReadSettings],
        ["train news.txt --order 3 --classes news.tsv -o news.model", "train ptb --order 5 --ensemble -o ptb.model"],
    ),
    Command(
        "eval",
        "models",
        "measure a model's perplexity on text, which is tokenized as the model's own was",
        [
            MODEL,
            TEXT,
            Argument("--per-sentence", None, "print log10 p, tokens, unknown words and perplexity for each line"),
            Argument("--per-token", None, "print each token and its log10 p"),
        ],
        [TokenSettings],
        ["eval news.model test.txt", "eval news.model candidates.txt --per-sentence"],
    ),
    Command(
        "predict",
        "models",
        "list the likeliest next words, and where their probability comes from",
        [
            MODEL,
            Argument("context", "CONTEXT", "the sentence so far, in quotes"),
            Argument("--word", "WORD", "show this word, however unlikely"),
        ],
        [TopSettings],
        ['predict news.model "we met on"', 'predict news.model "we met on" --word friday'],
    ),
    Command(
        "export",
        "models",
        "write a model as an ARPA file, with SRILM classes for a class model",
        [MODEL, Argument("-o --output", "PATH", "NAME.arpa; classes go to NAME.classes", {"required": True})],
        [ExportSettings],
        ["export plain.model -o plain.arpa", "export news.model --part classes -o news.arpa"],
    ),
    Command(
        "count",
        "text",
        "store word pair counts, which cluster and vectors take as a corpus; or add count files up",
        [COUNTED, Argument("-o --output", "FILE", "the count file to write", {"required": True}), SCHEDULER],
        [WindowSettings, TextSettings],
        ["count news.txt -o news.counts", "count 2024.counts 2025.counts -o both.counts"],
    ),
    Command(
        "vectors",
        "text",
        "write PCA word vectors in word2vec's format",
        [COUNTED, TO_FILE],
        [VectorSettings, VectorFileSettings, TextSettings],
        ["vectors news.txt --dims 50 -o news.vec", "vectors news.txt --variance 0.9 -o news.bin"],
    ),
    Command(
        "similar",
        "text",
        "list a word's nearest neighbours by cosine",
        [Argument("vectors", "VECTORS", "a word2vec file, text or binary"), Argument("word", "WORD", "the word")],
        [TopSettings],
        ["similar news.vec monday"],
    ),
    Command("corpora", "text", "list the named corpora", [], [], ["corpora"]),
]
