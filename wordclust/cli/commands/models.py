"""The arguments, settings and help of train, mix, eval, predict, sample and export."""

from wordclust.classes.settings import ReadSettings
from wordclust.cli.commands.common import BACKGROUND, CORPUS, MODEL, SCHEDULER, TEXT, TO_FILE, VALID, Argument, Command
from wordclust.lm.settings import (
    DistillSettings,
    ExportSettings,
    SampleSettings,
    TopSettings,
    TrainSettings,
)
from wordclust.text.settings import TextSettings, TokenSettings

_VOCAB = Argument("--vocab", "FILE", "a fixed vocabulary: the first field of each line, as in a pronouncing lexicon")
_OUTPUT = Argument("-o --output", "MODEL", "the model file to write; NAME.arpa is an ARPA file", {"required": True})

COMMANDS = [
    Command(
        "train",
        "models",
        "train a language model: plain Kneser-Ney, or smoothed with classes",
        [
            CORPUS,
            VALID,
            Argument("--classes", "FILE", "smooth with these classes; may be repeated", {"action": "append"}),
            BACKGROUND,
            _VOCAB,
            SCHEDULER,
            _OUTPUT,
        ],
        [DistillSettings, TrainSettings, TextSettings, ReadSettings],
        [
            "train news.txt --order 3 --classes news.tsv -o news.model",
            "train news.txt --order 5 --ensemble -o best.model",
            "train news.txt --order 3 --ensemble -o news.arpa",
        ],
    ),
    Command(
        "mix",
        "models",
        "interpolate models or ARPA files, add words to one, or cut one down to a vocabulary",
        [
            MODEL._replace(flags="models", options={"nargs": "+"}),
            Argument("--weights", "LIST", "a weight for each model, such as 0.7,0.3 (default: equal ones)"),
            Argument("--valid", "TEXT", "text to fit the weights on"),
            _VOCAB,
            _OUTPUT,
        ],
        [DistillSettings, TokenSettings],
        [
            "mix plain.model general.arpa --weights 0.7,0.3 -o mixed.arpa",
            "mix general.arpa --vocab lexicon.txt -o limited.arpa",
        ],
    ),
    Command(
        "eval",
        "evaluation",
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
        "sample",
        "models",
        "draw sentences from a model",
        [MODEL, TO_FILE],
        [SampleSettings],
        ["sample news.model -n 5", "sample news.model -n 1000 --seed 1 -o drawn.txt"],
    ),
    Command(
        "export",
        "models",
        "write any model as an ARPA file for a decoder: a plain one exactly, and a mixture as the nearest n-gram",
        [
            MODEL,
            Argument(
                "-o --output", "PATH", "NAME.arpa; a class n-gram's classes go to NAME.classes", {"required": True}
            ),
            Argument("--valid", "TEXT", "text on which to report the perplexity before and after"),
        ],
        [ExportSettings, TokenSettings],
        ["export plain.model -o plain.arpa", "export plain.model --ngrams 8000 --valid valid.txt -o small.arpa"],
    ),
]
