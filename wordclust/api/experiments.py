"""Comparisons and experiments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Unpack

import wordclust.api.classes  # noqa: F401  (it lets a notebook show a result's classes as the explorer)
from wordclust.api.keywords import CompareKeywords, Method, Sweep, ThreadKeywords, takes
from wordclust.classes.clustering import Classes
from wordclust.classes.settings import ReadSettings
from wordclust.experiment.config import make_config, read_config
from wordclust.experiment.results import Findings
from wordclust.experiment.run.folder import open_folder
from wordclust.experiment.run.runner import run_experiment
from wordclust.experiment.runs import values_of
from wordclust.experiment.settings import DEFAULT_METHODS, RowModelSettings, ShareSettings
from wordclust.methods.custom import is_custom_method
from wordclust.methods.settings import ClusterSettings
from wordclust.report.outputs import as_terminal, file_names, load_libraries, result_files
from wordclust.runtime.errors import Flag, InputError
from wordclust.runtime.files import PathLike, local_output
from wordclust.runtime.parallel import thread_pool
from wordclust.text.settings import TaggedSettings, TextSettings
from wordclust.text.sources.arguments import Source, check_outside, input_paths
from wordclust.vectors.space import Vectors

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result(Findings):
    """What `compare` and `run` return. It prints as tables, and a notebook shows it as the report.

    Attributes:
        rows: a `Row` for each model, best first within its table.
        best, best_classes: the label of the best classes. If no row has any, `best` is that of the best model.
        best_alone: the label of the row whose method is best alone, before spelling and the other steps.
        lead, lead_alone: those winners' leads over their runners-up, with intervals.
        classes: each row's `Clustering`, by label.
        spreads, summary, corpora: means over seeds; the same by corpus; each corpus's winners.

    Example:
        >>> result = wordclust.compare("weekdays", methods=["exchange", "random"], k=[4, 10])
        >>> result.row(result.best).perplexity < result.row("kneser-ney").perplexity
        True
        >>> result.classes[result.best_classes].k
        10
    """

    def plot(self, name: str = "ranking", corpus: str | None = None) -> "Figure":
        """One of the report's plots.

        Parameters:
            name: `ranking`, `elbow`, `pca`, `map`, or a setting that was swept, such as `k`.
            corpus: the label of one of several corpora (default: the first).

        Returns:
            A matplotlib figure.

        Example:
            >>> result.plot("k").savefig("k.pdf")
        """
        from wordclust.report.plots.catalogue import figure

        return figure(self, name, corpus)

    def __str__(self) -> str:
        return as_terminal(self)

    def __repr__(self) -> str:
        return f"<Result: {len(self.rows)} rows, best {self.best}>"

    def _repr_html_(self) -> str:
        from wordclust.report.report_page import notebook_result

        return notebook_result(self)


@takes(TextSettings, TaggedSettings, ClusterSettings, RowModelSettings, ShareSettings, ReadSettings)
def compare(
    corpus: Source,
    valid: Source = None,
    test: Source = None,
    *,
    methods: Sweep[Method] | None = None,
    classes: Classes | Sequence[Classes] | None = (),
    vectors: Vectors | Sequence[Vectors] | None = None,
    tagged: Source = None,
    background: Source = None,
    output: PathLike | None = None,
    **settings: Unpack[CompareKeywords],
) -> Result:
    """Cluster by each method, smooth an n-gram model with each result, and rank them by held-out perplexity.

    Every row gets the same steps after its method, and is measured both before and after them.

    Parameters:
        corpus: the training text.
        valid, test: held-out text, to fit weights and rank on, and to score. What is not given is split off `corpus`.
        methods: names of methods (default: all of ours, and the ensemble). One may also be a function `f(vectors, k)`
            that returns a class for each row or a linkage matrix, or an estimator with `fit_predict`.
        classes: class files, `Clustering`s or dicts, to rank beside them.
        vectors: word2vec or GloVe files, or `WordVectors`, for the methods on vectors to cluster in place of ours.
        tagged: tagged text, which adds scores such as many-to-one accuracy to each row.
        background: more text, a `Model`, a model file or an ARPA file that every row is interpolated with; or a list
            of those.
        output: a folder for the report, the tables and the class files. Without one, nothing is written.
        settings: those of `cluster`, and of a model such as `order`. Given a list, each value is tried.

    Returns:
        A `Result`, with a row for each model.

    Example:
        >>> result = wordclust.compare("weekdays", methods=["exchange", "random"], k=[4, 10])
        >>> result.best
        'exchange k=10'
    """
    given: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
    if methods is not None and "method" in given:
        raise InputError("method and methods mean the same here: give only methods")
    listed = _method_list(given.pop("method", DEFAULT_METHODS) if methods is None else methods)

    # A comparison is an experiment whose config has a block of runs for the methods, and another for given classes.
    clustering = ClusterSettings.select(given)
    blocks = []
    if listed:
        outside = {} if vectors is None else {"vectors": vectors}
        blocks.append({"method": listed, **clustering, **outside})
    if classes:
        steps: dict[str, Any] = {
            name: given[name] for name in ("refine", "spelling", "textbook", "effort", "seed") if name in given
        }
        blocks.append({"classes": classes, **ReadSettings.select(given), **steps})
    if not blocks:
        raise InputError("there is nothing to compare: give ", Flag("methods"), " or ", Flag("classes"))

    texts = {"train": corpus, "valid": valid, "test": test, "tagged": tagged, "background": background}
    split = {"seed": values_of("seed", given["seed"])[0]} if "seed" in given else {}
    reading = TextSettings.select(given) | TaggedSettings.select(given) | ShareSettings.select(given)
    return run({"corpus": texts | split | reading, "model": RowModelSettings.select(given), "run": blocks}, output)


def _method_list(methods: Any) -> list[Method]:
    if isinstance(methods, str):
        return [*methods.replace(",", " ").split()]
    return [methods] if is_custom_method(methods) else list(methods)


@takes()
def run(
    config: PathLike | Mapping[str, Any],
    output: PathLike | None = None,
    *,
    scheduler: str | None = None,
    **settings: Unpack[ThreadKeywords],
) -> Result:
    """Run an experiment.

    Parameters:
        config: a TOML file, or its tables as a dict. docs/config.md lists the keys.
        output: a folder for the results. Whatever an earlier run into it had finished is not done again.
        scheduler: the address of a Dask cluster to run on.
        settings: only `threads`. The rest belong in the config.

    Returns:
        A `Result`, with a row for each model.

    Example:
        >>> config = {"corpus": {"name": "weekdays"}, "run": [{"method": "brown", "k": 10}]}
        >>> [row.label for row in wordclust.run(config).rows]
        ['brown k=10', 'one-class', 'kneser-ney']
    """
    checked = make_config(config) if isinstance(config, Mapping) else read_config(config)
    if output is None:
        return Result(**vars(run_experiment(checked, None, scheduler)))
    output = local_output(output)
    # A config that is run from within its own results stays as the user wrote it.
    own_config = output / "config.toml"
    edited_in_place = not isinstance(config, Mapping) and own_config.exists() and own_config.samefile(config)
    skipped = "config.toml" if edited_in_place else ""
    check_outside(output, *checked.sources)
    with open_folder(output) as folder, thread_pool() as pool:
        names = [name for name in (*file_names(len(checked.corpora)), *folder.tables) if name != skipped]
        folder.claim(names, input_paths(*checked.sources, *checked.files))
        loading = pool.submit(load_libraries)  # Reading the texts leaves a core free for this.
        result = Result(**vars(run_experiment(checked, folder, scheduler, loading.result)))
        files = {name: content for name, content in result_files(result).items() if name != skipped}
        return replace(result, written=folder.write(files))
