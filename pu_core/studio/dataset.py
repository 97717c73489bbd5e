"""A data set: changing it, and training on it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from pu_core.comparison.planning import launch, paper_plan, plan, read_priors
from pu_core.data.attachments.matching import all_unmatched
from pu_core.data.dataset import TypedData
from pu_core.data.definition import LASTING, Attachment, Choices, DatasetDefinition, Purpose
from pu_core.data.identity import RowIdentity
from pu_core.data.label_columns import true_classes
from pu_core.data.related.relating import prefix_for
from pu_core.data.roles import IGNORE
from pu_core.data.sampling import GivenPrior, check_prior
from pu_core.data.tasks import Task
from pu_core.datasets.assembly import Contribution
from pu_core.datasets.building import Build
from pu_core.datasets.copies import copies_table
from pu_core.datasets.exclusions import Exclusions
from pu_core.datasets.lists import StoredLists
from pu_core.datasets.opening import open_build
from pu_core.datasets.remarks import Remarks, remarks_on
from pu_core.datasets.store import DatasetFolder, Opened
from pu_core.datasets.versions import (
    Changes,
    Version,
    Versions,
    seeming_leaks,
    with_earlier_positives,
    with_files,
)
from pu_core.errors import InputError, OpenQuestion, counted, listing
from pu_core.execution.background import PreviewJob
from pu_core.export.score_file import write_tables
from pu_core.files import Json
from pu_core.io.sources import Given
from pu_core.io.tables.options import ReadOptions
from pu_core.io.tables.reader import Progress
from pu_core.methods.registry import BASELINE, find_method, usual_rivals
from pu_core.methods.settings import Settings
from pu_core.priors.words import task_in_words
from pu_core.review.for_training import with_verdicts
from pu_core.runs.spec import RunSpec, on_new_data, read_settings, read_spec
from pu_core.studio.base import Item, Undo, public, with_keywords
from pu_core.studio.outputs import RunOutputs
from pu_core.studio.run import Run
from pu_core.studio.sent import SentList
from pu_core.studio.versions import RequestFor, VersionOptions

if TYPE_CHECKING:
    from pu_core.studio.comparison import Comparison
    from pu_core.studio.search import Search
    from pu_core.studio.workspace import Workspace

Edit = Callable[[DatasetDefinition], DatasetDefinition]


@dataclass
class _Given:
    """What `Workspace.add` was told. It counts for this handle's runs, whatever the Data page says."""

    definition: DatasetDefinition
    saved: RunSpec | None
    notes: list[str]
    stored: DatasetDefinition  # the data set's own when it was told; a later version's files take their place


@dataclass(frozen=True, repr=False)
class Dataset(Item):
    """Rows with some known positives. It owns its versions, verdicts and exclusions."""

    folder: DatasetFolder
    _given: _Given | None = field(default=None, compare=False)

    @classmethod
    def of(cls, workspace: "Workspace", build: Build, saved: RunSpec | None) -> Self:
        remarks_on(build)  # nothing is stored while a question is open
        folder, how, definition = open_build(workspace.storage.datasets, build)
        stored = folder.definition()
        versions = Versions(folder).by_number(stored)
        for each in (*versions.values(), versions[stored.version]):
            if each.source.version == definition.source.version:
                definition = replace(
                    definition, version=each.number, version_name=each.name, earlier=stored.earlier
                )
        return cls(
            workspace, folder, _Given(definition, saved, [how.value] * (how is Opened.RECOVERED), stored)
        )

    def following(self, run: Run) -> "Dataset":
        """A handle on the current version, whose next run has an earlier one's columns and settings."""
        now, spec = self.folder.definition(), replace(run.spec, comparison=None, scheduler=None)
        if spec.data.related and not now.attached(Purpose.EVENTS):
            raise InputError(
                f"{run.name} summarises {listing(each.name for each in spec.data.related)} (--events)."
            )
        columns = {*(self.workspace.storage.content.shape(spec.data.table) or (0, []))[1]}
        choices = replace(now.choices, recipes=spec.data.related)
        columns |= {*replace(self.build, definition=replace(now, choices=choices)).profiles}
        choices = Choices.of(spec.data, sorted(columns)).on_files_of(choices)
        return Dataset(self.workspace, self.folder, _Given(replace(now, choices=choices), spec, [], now))

    def __repr__(self) -> str:
        try:
            spec, (notes, warnings) = self.build.spec, self.remarks()
            labels = self.rows_of(self.next_run()).labels
        except InputError as error:
            return f"<Dataset {self.name!r}: {with_keywords(error.message)}>"
        sizes = (
            counted(labels.n_labeled, "known positive"),
            counted(labels.n_unlabeled, f"unlabeled {spec.noun}"),
        )
        head = f"<Dataset {self.name!r}: {', '.join(sizes)}, {counted(len(spec.features), 'feature')}>"
        return "\n".join([head, *(f"- {with_keywords(each)}" for each in (*notes, *warnings))])

    @property
    def definition(self) -> DatasetDefinition:
        stored = self.folder.definition()
        if self._given is None:
            return stored
        if (stored.version, stored.source) != (self._given.stored.version, self._given.stored.source):
            self._follow_version(stored)
        return self._given.definition

    def _follow_version(self, stored: DatasetDefinition) -> None:
        if given := self._given:
            choices = replace(given.definition.choices, cutoff=stored.choices.cutoff)
            given.definition, given.stored = replace(stored, choices=choices), stored

    @property
    def build(self) -> Build:
        """The data as it is now."""
        definition = self.definition
        return Build(
            definition.title(self.name), definition, self.workspace.storage.content, self.workspace.cache
        )

    def remarks(self) -> Remarks:
        notes, warnings = remarks_on(self.build)
        return Remarks([*(self._given.notes if self._given else []), *notes], warnings)

    def contributions(self) -> list[Contribution]:
        """What each second file did, or why it could not."""
        build = self.build
        files, identity = build.definition.attached(Purpose.EXCLUSIONS), build.identity
        inputs = (files, build.assembly.digest, identity.id_column, identity.version)
        return [
            *build.assembly.contributions,
            *map(build.links_from, build.definition.attached(Purpose.EDGES)),
            *build.memo(
                "exclusions", inputs, lambda: Exclusions.of(files, identity, build.content).contributions
            ),
        ]

    def unmatched(self) -> pd.DataFrame:
        """The lines of its second files that name no row: each one's `file`, `data row` and `ID`."""
        return all_unmatched(each.unmatched for each in self.contributions())

    def save_unmatched(self, path: Path) -> None:
        write_tables([self.unmatched()], path)

    def copies(self) -> pd.DataFrame:
        """The near copies among its texts, each with the name of its `group`."""
        build = self.build
        return copies_table(build.copies.under(build.definition.choices), build.identity, build.profiles)

    def exclusions_in(self, identity: RowIdentity, answered: Iterable[Attachment]) -> Exclusions:
        """Its exclusions in another table. One that names nobody there is a question, until `answered`."""
        settled = {each.key: each for each in answered}
        files = tuple(settled.get(each.key, each) for each in self.definition.attached(Purpose.EXCLUSIONS))
        exclusions = Exclusions.of(files, identity, self.workspace.storage.content)
        for each in exclusions.contributions:
            if each.failed and each.answers:
                raise OpenQuestion(each.report, "exclusions", each.answers)
        return exclusions

    def runs(self) -> list[Run]:
        """The newest first."""
        return [Run(self.workspace, each) for each in self.workspace.storage.runs_of(self.folder)]

    def lists(self) -> list[SentList]:
        """The newest first."""
        return [SentList(self, each) for each in reversed(StoredLists.of(self.folder).all())]

    def search(self) -> "Search":
        from pu_core.studio.search import Search

        return Search(self)

    # Changing it

    def change(self, edit: Edit) -> None:
        """The edit meets what is stored at that moment, so that two tabs lose nothing."""
        self.folder.change(edit)
        if self._given:
            self._given.definition = edit(self._given.definition)

    def choose(self, edit: Callable[[Choices], Choices]) -> None:
        self.change(lambda definition: replace(definition, choices=edit(definition.choices)))

    def copy(self) -> "Dataset":
        """With the same files, choices and verdicts, and without the runs."""
        return Dataset(self.workspace, self.workspace.storage.datasets.copy(self.folder))

    def attach(
        self, purpose: Purpose, given: Given, sheet: str | None = None, progress: Progress | None = None
    ) -> None:
        """Events under the file name of earlier ones take their place, in a new version."""
        now, content = self.definition, self.workspace.storage.content
        for source in self.workspace.sources(progress).load_for(purpose, given, now.source.reading, sheet):
            events = self.definition.attached(Purpose.EVENTS) if purpose == Purpose.EVENTS else ()
            if not source.query and source.name in [each.source.name for each in events]:
                self._take_version(
                    with_files(self.definition, purpose, [source], content), "", must_train=False
                )
                continue
            if len(events) == 1:
                self._keep_ignoring(prefix_for(events[0].name))
            self.change(partial(DatasetDefinition.attaching, purpose=purpose, source=source))

    def _keep_ignoring(self, prefix: str) -> None:
        """Beside a second table of events, the features of the first get its name in front of theirs."""
        own = self.build.joined.table.cells
        ignored = [
            name for name, role in self.definition.choices.roles.items() if role == IGNORE and name not in own
        ]
        self.choose(lambda choices: choices.with_roles({prefix + name: IGNORE for name in ignored}))

    def put(self, attachment: Attachment) -> Undo:
        """Attach it, in place of any that has its content."""
        self.change(lambda definition: definition.with_attachment(attachment))
        return partial(self.detach, attachment)

    def detach(self, attachment: Attachment) -> Undo:
        self.change(lambda definition: definition.without(attachment))
        return partial(self.put, attachment)

    def amend(self, attachment: Attachment, **changes: Any) -> None:
        """Change an attachment as it is now, if it is still there."""

        def edit(definition: DatasetDefinition) -> DatasetDefinition:
            now = [each for each in definition.attachments if each.key == attachment.key]
            return definition.with_attachment(replace(now[0], **changes)) if now else definition

        self.change(edit)

    def reread(self, option: str, value: Any) -> None:
        """Change a reading option of the table, which its second files follow."""

        def edit(definition: DatasetDefinition) -> DatasetDefinition:
            reading = replace(definition.source.reading, **{option: value})
            return replace(definition, source=self.workspace.sources().reread(definition.source, reading))

        self.change(edit)

    # Versions

    @public
    def new_version(self, data: Any = None, **options: Any) -> Self:
        """Take the next file or DataFrame, or else run its queries again. `changes` says what changed.

        Choices, exclusions and verdicts stay, and follow the IDs. The same data again makes no new version.

        Parameters
        ----------
        data : DataFrame, path or URL, optional
        **options
            Those of `pu-studio refresh`: a ``name``, new second files such as ``events`` or ``positives``, a
            new ``cutoff``, and how the file is written if that has changed.
        """
        self.add_version(VersionOptions.of(data, allowlist=self.workspace.allowlist, **options))
        return self

    def add_version(
        self,
        options: VersionOptions,
        request_for: RequestFor | None = None,
        progress: Progress | None = None,
        reading: ReadOptions | None = None,
        must_train: bool = True,
    ) -> Undo | None:
        """None if that changes nothing. With `must_train`, one that could not be trained on is refused."""
        options.refuse("listed", "match")
        new = options.next_definition(self.definition, self.workspace.sources(progress), request_for, reading)
        return self._take_version(new, options.name or "", must_train)

    def _take_version(self, new: DatasetDefinition, name: str, must_train: bool) -> Undo | None:
        before, stored = self.build, self.folder.definition()
        after = with_earlier_positives(before, replace(before, definition=new))
        if must_train:
            remarks_on(after)
        lasting, earlier = (each.attached(*LASTING) for each in (new, before.definition))
        for attachment in set(earlier) - set(lasting):
            self.detach(attachment)
        for attachment in set(lasting) - set(earlier):
            self.put(attachment)
        undo = None
        if after.definition.content != stored.content:
            Versions(self.folder).add(after.definition, name, Changes.of(before, after))
            for name in seeming_leaks(before, after):
                self.choose(partial(Choices.trusting, column=name, is_trusted=True))
            undo = partial(self.go_to_version, stored.version)
        self._follow_version(self.folder.definition())
        return undo

    def versions(self) -> list[Version]:
        """The oldest first. Each has a `number`, a `name` and its `changes`."""
        return list(Versions(self.folder).by_number(self.folder.definition()).values())

    @property
    def changes(self) -> Changes | None:
        """Of the current version, from the one before it: `rows`, `positives`, columns and `drift`."""
        stored = self.folder.definition()
        return Versions(self.folder).by_number(stored)[stored.version].changes

    @public
    def go_to_version(self, number: int) -> Undo:
        """Later versions stay, and so do the exclusions."""
        undo = partial(self.go_to_version, self.folder.definition().version)
        Versions(self.folder).go_to(number)
        return undo

    def last_of_earlier_version(self) -> Run | None:
        number = self.definition.version
        runs = (run for run in self.runs() if run.has_results and not run.spec.is_yardstick)
        return next((run for run in runs if run.spec.version_number < number), None)

    def follow_settings(self, content: bytes, name: str) -> tuple[RunSpec, Undo]:
        """Choose the columns as a file of saved settings does, and return the rest of those."""
        build = self.build
        earlier, has_edges = build.definition.choices, bool(build.definition.attached(Purpose.EDGES))
        following = replace(earlier, recipes=read_spec(content, name).data.related)
        columns = replace(build, definition=replace(build.definition, choices=following)).profiles
        spec = on_new_data(content, name, columns, build.name, has_edges)
        self.choose(lambda _: Choices.of(spec.data, columns).on_files_of(following))
        return spec, partial(self.choose, lambda _: earlier)

    def draft(self, form: str) -> Json:
        """What was last entered in one of the dashboard's forms."""
        return self.folder.draft(form)

    def save_draft(self, form: str, values: Json) -> None:
        self.folder.save_draft(form, values)

    # Training

    def next_run(
        self, method: str | None = None, settings: Mapping[str, Any] | None = None, **given: Any
    ) -> RunSpec:
        """A run on the data and its verdicts as they are now. `given` holds fields of `RunSpec`, or None.

        What is given outranks any saved settings, which hold only for their own method.
        """
        build = self.build
        data = with_verdicts(self.folder, build.spec, build.identity, build.content)
        base = (self._given and self._given.saved) or RunSpec(data)
        name = find_method(method or base.method).name
        own = read_settings(settings or {}, [name])
        spec = replace(
            base, **{key: np.asarray(value).tolist() for key, value in given.items() if value is not None}
        )
        return replace(
            spec,
            data=data,
            dataset=self.id,
            version=build.definition.source.version,
            version_number=build.definition.version,
            method=name,
            settings=(base.settings if name == base.method else {}) | own,
        )

    def rows_of(self, spec: RunSpec) -> TypedData:
        return self.build.dataset_of(spec.data)

    def priors_in_words(self, spec: RunSpec, task: Task | None = None) -> str:
        """What a task's priors, or else the spec's own, say of the rows. An impossible one is refused."""
        labels = self.rows_of(spec).labels
        if task is None:
            assert spec.prior is not None
            check_prior(spec.prior, labels.labeled, labels.sampling)
        given = task or Task(GivenPrior.of(spec.prior or 0))
        return task_in_words(given, labels, spec.data.noun, spec.data.may_be_biased and task is not None)

    def prior_preview(self, spec: RunSpec) -> PreviewJob:
        return PreviewJob.asking(self.workspace.storage, spec.data)

    @public
    def train(
        self,
        method: str | None = None,
        *,
        prior: float | None = None,
        seed: int | None = None,
        device: str | None = None,
        loyal_prior: float | None = None,
        cross_fit: bool | None = None,
        name: str = "",
        wait: bool = True,
        **settings: Any,
    ) -> Run:
        """Train a method, with a progress bar and, in a notebook, live curves.

        Parameters
        ----------
        method : str, default "auto"
            One of `list_methods()`.
        prior : float, optional
            The population's share of positives. By default it is estimated.
        seed, device, loyal_prior, cross_fit
            As for `pu-studio train`.
        name : str, optional
        wait : bool
            If False, the run is only queued. Its `wait()` shows the rest.
        **settings
            The method's own, such as ``epochs=20``.
        """
        spec = self.next_run(
            method,
            settings,
            prior=prior,
            seed=seed,
            device=device,
            loyal_prior=loyal_prior,
            cross_fit=cross_fit,
        )
        run = self.start(spec, name)
        return run.wait() if wait else run

    def start(self, spec: RunSpec, name: str = "") -> Run:
        """Queue a run."""
        spec.check(self.rows_of(spec))
        return Run.start(self.workspace, spec, name)

    def execute(self, spec: RunSpec, outputs: RunOutputs, begun: Callable[[], object]) -> Run:
        """Train in this process, as a command does."""
        build = self.build
        return Run.execute(self.workspace, spec, build.dataset_of(spec.data), outputs, begun, build.findings)

    @public
    def compare(
        self,
        methods: Sequence[str] | None = None,
        *,
        seeds: int = 3,
        prior: float | Sequence[float | None] | None = None,
        seed: int | None = None,
        device: str | None = None,
        loyal_prior: float | None = None,
        scheduler: str | None = None,
        wait: bool = True,
        **settings: Any,
    ) -> "Comparison":
        """Rank methods on the same held-out rows, beside the baselines.

        Parameters
        ----------
        methods : list of str, optional
            By default, the usual rivals for this kind of data.
        seeds : int
            How many splits, from `seed` on.
        prior : float or list, optional
            With several, each method trains with each.
        wait, **settings
            As for `train`. Each method takes the settings that it has.
        """
        base = self.next_run(seed=seed, device=device, loyal_prior=loyal_prior, scheduler=scheduler)
        comparison = self.launch(self.plan(base, methods, seeds, prior, settings))
        return comparison.wait() if wait else comparison

    def plan(
        self,
        base: RunSpec,
        methods: Sequence[str] | None,
        seeds: int,
        prior: Any,
        settings: Mapping[str, Any],
    ) -> list[RunSpec]:
        """A comparison's runs. `prior` is one or several; as text, they are in percent."""
        names = usual_rivals(base.data.traits) if methods is None else np.atleast_1d(methods).tolist()
        own = base.settings if base.method in names[:1] else {}
        base = replace(base, settings=own | read_settings(settings, [*names, BASELINE]))
        prior = base.prior if prior is None else prior
        priors = read_priors(prior) if isinstance(prior, str) else np.atleast_1d(prior).tolist()
        return plan(base, self.rows_of(base), names, seeds, priors)

    def plan_as_in_paper(self, base: RunSpec, seeds: int, settings: Settings) -> list[RunSpec]:
        """The policyPU paper's grid, on fully labelled data."""
        truth = true_classes(self.build.assembly.table.cells[base.data.label], base.data.positive)
        return paper_plan(base, truth, settings, seeds)

    def launch(self, specs: list[RunSpec]) -> "Comparison":
        self.workspace.allowlist.check_folders(each.name for spec in specs if (each := spec.encoder()))
        runs = launch(self.workspace.storage, specs)
        return self.workspace.comparison(Run(self.workspace, each) for each in runs)
