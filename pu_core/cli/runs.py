"""The commands that make a run, or work on one."""

import argparse
import json
import sys
import textwrap
from functools import partial

from pu_core.cli.printed import Compared, Refreshed, Reviewed, RunFacts, Trained, options_of, tell
from pu_core.errors import InputError, counted, listing
from pu_core.runs.folder import State
from pu_core.studio.options import DataOptions
from pu_core.studio.outputs import RunOutputs
from pu_core.studio.run import Run, RunFailed
from pu_core.studio.versions import VersionOptions
from pu_core.studio.workspace import Workspace


def train(arguments: argparse.Namespace) -> int:
    options = options_of(arguments, DataOptions)
    inputs = [*DataOptions.of(**options).paths, arguments.spec]
    outputs = RunOutputs.of(
        arguments.out, arguments.ranking, arguments.save_spec, inputs, arguments.unmatched
    )
    dataset = Workspace().add(**options)
    given = {name: getattr(arguments, name) for name in ("prior", "seed", "device", "loyal_prior")}
    spec = dataset.next_run(
        arguments.method, _settings(arguments), cross_fit=arguments.cross_fit or None, **given
    )
    notes, warnings = dataset.remarks()

    def begun() -> None:
        if arguments.unmatched:
            dataset.save_unmatched(arguments.unmatched)
        tell("Note", [spec.download_notice(), *notes])
        tell("Warning", warnings)

    told = {*warnings, *(finding.notice.text for finding in dataset.build.findings)}
    return _tell_of(dataset.execute(spec, outputs, begun), arguments, notes, warnings, told)


def retrain(arguments: argparse.Namespace) -> int:
    outputs = RunOutputs.of(arguments.out, arguments.ranking)
    run = Workspace().run(arguments.run_id)
    spec = run.next_run()
    notes = [] if spec.data.verdicts else ["This data set has no verdicts yet, so the run is only repeated."]
    begun = partial(tell, "Note", [spec.download_notice(), *notes])
    return _tell_of(run.repeat_here(spec, outputs, begun), arguments, notes, [], set())


def refresh(arguments: argparse.Namespace) -> int:
    given = options_of(arguments, VersionOptions)
    options = VersionOptions.of(
        given.pop("data") or None, **{name: each for name, each in given.items() if each}
    )
    outputs = RunOutputs.of(arguments.out, arguments.ranking, inputs=options.paths)
    old = Workspace().run(arguments.run_id)
    old.results  # noqa: B018 (an unfinished run is refused before anything changes)
    is_new = old.dataset.add_version(options)
    dataset = old.dataset.following(old)
    notes, warnings = dataset.remarks()
    changes = old.dataset.changes
    said = changes.lines() if changes and is_new else ["The data is as it was, so there is no new version."]

    def begun() -> None:
        tell("Note", [" ".join(said), *notes])
        tell("Warning", warnings)

    if run := old.successor():  # the job was cut short, or nothing has changed
        begun()
        run.write(outputs)
    else:
        run = dataset.execute(dataset.next_run(), outputs, begun)
    told = {*warnings, *(finding.notice.text for finding in dataset.build.findings)}
    return _tell_of(run, arguments, notes, warnings, told, old)


def _settings(arguments: argparse.Namespace) -> dict[str, str]:
    for pair in arguments.set:
        if "=" not in pair:
            raise InputError(f"--set {listing([pair])} has no value. Write it as KEY=VALUE.")
    estimator = {"prior_estimator": arguments.prior_estimator} if arguments.prior_estimator else {}
    return dict(pair.split("=", 1) for pair in arguments.set) | estimator


def _tell_of(
    run: Run,
    arguments: argparse.Namespace,
    notes: list[str],
    early: list[str],
    told: set[str],
    old: Run | None = None,
) -> int:
    if not run.has_results:
        failure, state = run.summary.failure, run.summary.state
        print(f"pu-studio: {failure.message if failure else f'The run was {state}.'}", file=sys.stderr)
        return 2 if failure and state == State.FAILED and not failure.unexpected else 1
    figures = run.figures()
    tell("Note", run.ranked.exclusions_in_words()[:1] if arguments.ranking else [])
    tell("Warning", [each.text for each in figures.warnings() if each.text not in told])
    if arguments.json:
        late = [each.text for each in figures.notices if each.text not in told]
        facts = Refreshed.facts(old, run) if old else {}
        (Refreshed if old else Trained).of(run, notes=notes, warnings=early + late, **facts).print()
        return 0
    print(f"Saved {arguments.out} ({run.spec.method}, run {run.id}).\n")
    for figure in figures.figures():
        first, *others = textwrap.wrap(". ".join(figure.notes) + ".", 70)
        print(
            f"  {figure.label:<11}{figure.headline:<17}{first}",
            *(" " * 30 + line for line in others),
            sep="\n",
        )
    print(
        "",
        textwrap.fill(f"{figures.priors_in_words()} {figures.summary()}", 100),
        *figures.details(),
        sep="\n",
    )
    if old and old != run:
        print("", textwrap.fill(old.against(run).in_words(), 100), sep="\n")
    return 0


def compare(arguments: argparse.Namespace) -> None:
    dataset = Workspace().add(**options_of(arguments, DataOptions))
    base = dataset.next_run(
        **{name: getattr(arguments, name) for name in ("seed", "device", "loyal_prior", "scheduler")}
    )
    specs = dataset.plan(base, arguments.method, arguments.seeds, arguments.prior, _settings(arguments))
    notes, warnings = dataset.remarks()
    tell("Note", [*(spec.download_notice() for spec in specs if spec.seed == base.seed), *notes])
    tell("Warning", warnings)
    board = dataset.launch(specs).wait().board()
    tell("Warning", board.group.failures)
    if arguments.json:
        return Compared.of(board, warnings + board.group.failures).print()
    # To fit a terminal, only AUC has its interval, and only two of the true metrics are shown.
    table = board.table()
    table = table.loc[:, ~table.columns.str.match("True (?!AUC|Acc)")]
    heading = "AUC" if board.group.audited else "AUC *"
    table[heading] = board.table(intervals=True)[heading]
    print(f"{table.to_string(index=False)}\n\nBy AUC: {board.advice}")
    return print(f"{board.basis} The prior is {board.prior:.1%}.")


def resume(arguments: argparse.Namespace) -> int:
    run = Workspace().run(arguments.run_id)
    try:
        saved = run.finish()
    except RunFailed as error:
        print(f"pu-studio: The run is {run.state}. {error.message}", file=sys.stderr)
        return 1
    print(f"Finished. The model is {run.folder.model_path}.")
    if saved:
        print(f"Saved {', '.join(map(str, saved))}.")
    return 0


def runs(arguments: argparse.Namespace) -> None:
    facts = [RunFacts.of(run) for run in Workspace().runs()]
    lines = [f"{run.run_id}  {run.state:<11}  {run.method or '':<16}  {run.name}" for run in facts]
    if arguments.json:
        print(json.dumps([run.to_json() for run in facts]))
    else:
        print("\n".join(lines) or "No runs yet. Start one with `pu-studio train`, or in the dashboard.")


def report(arguments: argparse.Namespace) -> None:
    Workspace().run(arguments.run_id).lists().save_report(arguments.out, arguments.top, arguments.goal)
    print(f"Saved {arguments.out}.")


def review(arguments: argparse.Namespace) -> None:
    out, size, audit = arguments.out, arguments.size, arguments.audit
    if out is None and (audit or size is not None or arguments.conflicts):
        raise InputError(
            "--audit, --size and --conflicts describe a batch. Say where to write it, with --out."
        )
    review, facts = Workspace().run(arguments.run_id).review(arguments.reviewer, arguments.goal), {}
    if out:
        review.check_batch_file(out, size, audit, arguments.answers)
    if arguments.overlap is not None:
        review.set_up(overlap=arguments.overlap)
    if arguments.answers:
        recorded = review.tell(arguments.answers, match=arguments.match)
        tell("Note", [recorded.report, f"{arguments.answers.name} has {recorded.words}."])
    if out:
        tell("Note", [review.promise_in_words(size)] if audit else [])
        facts["batch"] = review.save_batch(out, size, audit, arguments.of_top, arguments.conflicts)
        rows = counted(facts["batch"], review.progress.noun)
        tell("Note", [f"Saved {rows} to {out}. Fill in its column verdict."])
    progress = review.progress
    tell("Warning", progress.conflicts)
    listed = None if arguments.of_top is None else review.run.lists().top(arguments.of_top)
    if arguments.json:
        return Reviewed.of(review, listed, **facts).print()
    if listed:
        print(textwrap.fill(listed.in_words()[0], 100), "", sep="\n")
    for name, value, basis in progress.cards():
        print(f"  {name:<16}{value:<16}{basis}")
    words = [progress.basis_in_words(), review.goal_in_words(), review.agreement_in_words()]
    if advice := progress.stopping_in_words():
        words.append(f"May you stop? {advice} {progress.test_in_words()}")
    return print("", textwrap.fill(" ".join(filter(None, words)), 100), sep="\n")
