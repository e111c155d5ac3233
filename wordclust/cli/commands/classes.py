"""The arguments, settings and help of cluster, apply and score."""

from wordclust.classes.settings import ApplySettings, ReadSettings, WriteSettings
from wordclust.cli.commands.common import CLASSES, COUNTED, ITS_CORPUS, SCHEDULER, TEXT, TO_FILE, Argument, Command
from wordclust.methods.settings import ClusterSettings
from wordclust.text.settings import TaggedSettings, TextSettings

COMMANDS = [
    Command(
        "cluster",
        "classes",
        "find word classes",
        [
            COUNTED._replace(options={"nargs": "*"}),
            Argument("--init", "CLASSES", "start from this class file, and take in new words"),
            Argument("--pin", "FILE", "lines of word<TAB>name: these words stay in classes of these names"),
            Argument("--vectors", "FILE", "cluster these word2vec or GloVe vectors (default method: kmeans)"),
            TO_FILE,
            SCHEDULER,
        ],
        [ClusterSettings, WriteSettings, TextSettings, ReadSettings],
        [
            "cluster news.txt -k 200 -o news.tsv",
            "cluster news.txt more.txt --init news.tsv --pin pins.tsv -o new.tsv",
            "cluster news.txt -k 1000 --format paths -o news.paths",
        ],
    ),
    Command(
        "apply",
        "classes",
        "rewrite text as classes or bit strings, line for line",
        [CLASSES, TEXT, ITS_CORPUS, TO_FILE],
        [ApplySettings, TextSettings, ReadSettings],
        ["apply news.tsv test.txt", "apply news.paths test.txt --bits 6 --guess"],
    ),
    Command(
        "score",
        "classes",
        "measure classes against a corpus, other classes or tags",
        [
            CLASSES,
            Argument("text", "CORPUS", "text on which to measure AMI", {"nargs": "*", "default": []}),
            Argument("--corpus", "CORPUS", "the same, as an option", {"nargs": "+"}),
            Argument("--against", "CLASSES", "an earlier class file: measure agreement, and list what changed"),
            Argument("--tagged", "TEXT", "word/TAG lines, CoNLL-U or nltk:NAME", {"nargs": "+"}),
        ],
        [TaggedSettings, TextSettings, ReadSettings],
        ["score news.tsv news.txt", "score news.tsv --against news.paths --tagged gold.conllu"],
    ),
]
