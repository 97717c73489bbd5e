"""The commands that make a list, and record how it turned out."""

import argparse
import json
import textwrap

from pu_core.cli.printed import ListFacts, tell
from pu_core.lists.making import ListRequest
from pu_core.studio.workspace import Workspace


def make_list(arguments: argparse.Namespace) -> None:
    lists = Workspace().run(arguments.run_id).lists()
    request = ListRequest(
        arguments.top,
        arguments.control,
        arguments.name,
        arguments.rest,
        tuple(arguments.carry),
        arguments.reasons,
    )
    draft = lists.draft(request)
    sent, shortlist = lists.save(draft, arguments.out, arguments.contacts), draft.shortlist
    n_rows = sent.outcome.act.rows
    notes = [
        ""
        if sent.is_new
        else "This list was just made, so it is only written again. Another --name makes another.",
        f"Only {n_rows:,} are left to act on." if n_rows < arguments.top else "",
        shortlist.control_in_words(),
    ]
    tell("Note", notes)
    if arguments.json:
        facts = {"is_new": sent.is_new, "smallest_gain": shortlist.smallest_gain}
        return ListFacts.of(sent, notes=list(filter(None, notes)), **facts).print()
    low, high = sent.outcome.forecast
    return print(
        f"Saved {arguments.out} (list {sent.id}): {n_rows:,} to act on, with {low:,} to {high:,} finds to "
        "expect."
    )


def outcomes(arguments: argparse.Namespace) -> None:
    sent = Workspace().sent_list(arguments.list_id)
    names = ("table", "query", "sheet", "listed", "match", "unmatched", "replace")
    recorded = sent.record(arguments.data, **{name: getattr(arguments, name) for name in names})
    tell("Note", [recorded.report])
    if arguments.json:
        n_unmatched = 0 if recorded.unmatched is None else len(recorded.unmatched)
        return ListFacts.of(sent, unmatched=n_unmatched, notes=[recorded.report]).print()
    return print(textwrap.fill(recorded.in_words(), 100))


def lists(arguments: argparse.Namespace) -> None:
    facts = sorted(map(ListFacts.of, Workspace().lists()), key=lambda each: each.created, reverse=True)
    if arguments.json:
        return print(json.dumps([each.to_json() for each in facts]))
    lines = [f"{each.list_id}  {each.created[:10]}  {each.name}  ({each.data})" for each in facts]
    return print(
        "\n".join(lines) or "No lists yet. Make one with `pu-studio list`, or on the dashboard's Use page."
    )
