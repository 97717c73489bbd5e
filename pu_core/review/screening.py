"""A review's write-up: where every record went, as PRISMA 2020 asks, and how the screening was done."""

import textwrap
from dataclasses import dataclass
from html import escape
from typing import Self

import numpy as np
import pandas as pd

from pu_core.data.verdicts import AUDIT, NEGATIVE, QUEUE, SAMPLED
from pu_core.errors import counted
from pu_core.io.tables.parts import SOURCE_FILE
from pu_core.io.tables.references import RIS_RECORD
from pu_core.review.answers import FROM_TRUTH
from pu_core.review.progress import ReviewProgress, in_range
from pu_core.review.queue import listable_rows
from pu_core.review.standing import UNNAMED
from pu_core.review.team import Team
from pu_core.review.verdicts import Verdicts
from pu_core.runs.ranking import Ranking

_MOST_NAMED = 9  # sources or reasons
_LINE, _BOX, _GAP, _LETTERS = 19, 330, 40, 44  # pixels, and the most letters on a line of a box
Counts = dict[str, int]


@dataclass(frozen=True)
class Flow:
    """Each identified record is in just one of the fields from `copies` on."""

    identified: int
    sources: Counts
    reasons: Counts  # of the excluded
    copies: int
    known: int  # positives, from before the review
    set_aside: int  # by exclusions, or as known negatives
    unscreened: int
    excluded: int
    unsure: int
    in_conflict: int
    included: int

    @classmethod
    def of(cls, ranked: Ranking, now: Verdicts) -> Self:
        results, labels, reviews = ranked.results, now.labels, now.labels.reviews
        screened = reviews.answered & ~reviews.given
        known = (labels.labeled & results.task.has_known_examples) | reviews.converted
        unscreened = listable_rows(ranked, labels) & ~reviews.answered
        in_conflict = int(screened[now.conflict_rows].sum())
        n_rows = len(results.table)
        copies = int((results.rows_for(np.arange(n_rows)) >= 0).sum()) - len(results.rows)
        return cls(
            identified=n_rows,
            sources=_commonest(results.table.get(SOURCE_FILE, pd.Series(dtype="str")), "Other sources"),
            reasons=_reasons(now, np.flatnonzero(screened & reviews.negative)),
            copies=copies,
            known=int(known.sum()),
            set_aside=n_rows - copies - int((screened | known | unscreened).sum()),
            unscreened=int(unscreened.sum()),
            excluded=int((screened & reviews.negative).sum()),
            unsure=int((screened & reviews.unsure).sum()) - in_conflict,
            in_conflict=in_conflict,
            included=int((screened & reviews.positive).sum()),
        )

    @property
    def screened(self) -> int:
        return self.excluded + self.unsure + self.in_conflict + self.included


def _commonest(names: pd.Series, rest: str) -> Counts:
    """Whatever their letter case. The blank ones go with the rest."""
    named = names[names.fillna("") != ""].astype("str")
    spelled = named.groupby(named.str.casefold()).transform(lambda each: each.mode()[0])
    counts = {str(name): int(n) for name, n in spelled.value_counts().head(_MOST_NAMED).items()}
    n_others = len(names) - sum(counts.values())
    return counts | ({rest: n_others} if counts and n_others else {})


def _reasons(now: Verdicts, rows: np.ndarray) -> Counts:
    """The team's own if it has any, and otherwise the notes. What follows a colon is detail."""
    said = now.voices[(now.voices["verdict"] == NEGATIVE) & ~now.voices["note"].isin(["", FROM_TRUTH])]
    notes = said["note"][~said.index.duplicated(keep="last")].astype("str").reindex(rows, fill_value="")
    if not (reasons := Team.of(now.results.dataset).reasons):
        return _commonest(notes.str.replace(r"(?s): .*", "", regex=True), "Another reason, or none given")

    def reason_in(note: str) -> str:
        return next((each for each in reasons if f"{note}: ".lower().startswith(f"{each}: ".lower())), "")

    return _commonest(notes.map(reason_in), "Another reason, or none given")


@dataclass(frozen=True)
class Screening:
    flow: Flow
    now: Verdicts
    progress: ReviewProgress

    @property
    def noun(self) -> str:
        return "record" if RIS_RECORD in self.now.results.table else self.progress.noun

    @property
    def reviewers(self) -> Counts:
        """The verdicts of each, apart from those that the true classes gave."""
        said = self.now.opinions
        names = said["reviewer"][said["note"] != FROM_TRUTH].replace("", UNNAMED)
        return {str(name): int(n) for name, n in names.value_counts().items()}

    @property
    def _why_unscreened(self) -> str:
        return "Left unscreened on the tool's advice" if self.progress.goal_met else "Not yet screened"

    def in_words(self) -> str:
        flow = self.flow
        known = f", beside the {flow.known:,} known from the start" if flow.known else ""
        rest = f" {self._why_unscreened}: {flow.unscreened:,}." if flow.unscreened else ""
        return (
            f"Of {counted(flow.identified, self.noun)}, {flow.screened:,} were screened and "
            f"{flow.included:,} "
            f"included{known}.{rest}"
        )

    def diagram(self) -> str:
        """As SVG."""
        flow, nouns = self.flow, f"{self.noun.capitalize()}s"
        n_before = flow.copies + flow.known + flow.set_aside
        before = {"Copies removed": flow.copies, "Known positives": flow.known, "Set aside": flow.set_aside}
        undecided = {"Unsure": flow.unsure, "In conflict": flow.in_conflict}
        out = _box("Excluded", flow.excluded, flow.reasons)
        if n_undecided := sum(undecided.values()):
            out += _box("Undecided", n_undecided, undecided)
        included = {"By screening": flow.included, "Known from the start": flow.known} if flow.known else {}
        steps = [
            (
                _box(f"{nouns} identified", flow.identified, flow.sources),
                _box("Taken out before screening", n_before, before),
            ),
            (
                _box(f"{nouns} ranked for screening", flow.identified - n_before),
                _box(self._why_unscreened, flow.unscreened),
            ),
            (_box(f"{nouns} screened", flow.screened), out),
            (_box(f"{nouns} included", flow.included + flow.known, included), []),
        ]
        return _svg(steps)

    def stopping_in_words(self) -> str:
        progress = self.progress
        if not progress.unreviewed:
            return progress.basis_in_words()
        least, most = progress.found_share
        state = {True: "is met", False: "is not met", None: "is not shown to be met"}[progress.goal_met]
        return (
            f"The goal is {100 * progress.goal:g}% of all positives, the known ones included, and counts "
            "as met "
            f"once the whole range is above it. It {state}: {np.floor(100 * least):.0f}% to "
            f"{np.ceil(100 * most):.0f}% are found, and {in_range(progress.judging[0])} remain, "
            f"{_BASES[progress.judging[1]]}. {progress.test_in_words()}"
        ).strip()

    def methods_in_words(self) -> str:
        """As a paper would have it. It follows the paragraph on the model."""
        flow, now, noun = self.flow, self.now, self.noun
        reviews = now.labels.reviews
        said = now.current[(reviews.answered & ~reviews.given)[now.current.index]]
        picked, n_true = said["picked"].value_counts(), int(said["note"].str.contains(FROM_TRUTH).sum())
        ways = {
            QUEUE: "in the order of a queue that learned from the verdicts"
            if self.progress.finds
            else "chosen by the model or by hand",
            AUDIT: "drawn at random for an audit",
            SAMPLED: "drawn at random from a list",
        }
        how = "; ".join(f"{picked[way]:,} {words}" for way, words in ways.items() if way in picked)
        by = f" by {counted(len(self.reviewers), 'reviewer')}" if self.reviewers else ""
        sentences = [
            f"Copies were found by their text, and {flow.copies:,} removed." if flow.copies else "",
            f"In all, {counted(flow.screened, noun)} were screened{by}: {how}.",
            f"For {n_true:,} of them, the data's true classes stood in for a reviewer." if n_true else "",
            now.agreement.in_words(noun) or "Each had a single verdict.",
            self.stopping_in_words(),
        ]
        return " ".join(filter(None, sentences))


_BASES = {
    "audit": "as an audit measured",
    "verdicts": "by an estimate from how the finds ran out",
    "typical-positives": "by an estimate from the known positives",
}
Box = list[tuple[str, bool]]  # lines, each with whether it is a heading


def _box(title: str, count: int, parts: Counts | None = None) -> Box:
    lines = [(line, True) for line in textwrap.wrap(f"{title} (n\xa0=\xa0{count:,})", _LETTERS - 6)]
    for name, n in (parts or {}).items():
        label = f"{name[: 2 * _LETTERS]} (n\xa0=\xa0{n:,})"
        lines += [(line, False) for line in textwrap.wrap(label, _LETTERS) if n]
    return lines


def _svg(steps: list[tuple[Box, Box]]) -> str:
    """Each step's main box, and what leaves the flow beside it."""
    parts, top = [], 1
    for number, (main, side) in enumerate(steps, start=1):
        heights = [_LINE * len(box) + 22 for box in (main, side)]
        for left, box, height in zip((1, _BOX + _GAP), (main, side), heights, strict=True):
            if box:
                parts.append(_rectangle(left, top, height, box))
        if side:
            parts.append(_arrow(f"M{_BOX + 1} {top + 20}h{_GAP - 3}"))
        bottom, top = top + heights[0], top + max(heights) + 28
        if number < len(steps):
            parts.append(_arrow(f"M{_BOX // 2} {bottom}V{top - 2}"))
    width, height = 2 * _BOX + _GAP + 2, top - 26
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        'font-family="Helvetica, Arial, sans-serif" font-size="14"><title>The flow of records</title>'
        '<marker id="tip" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="8" markerHeight="8" orient="auto">'
        f'<path d="M0 0 8 4 0 8z" fill="#5B6472"/></marker>{"".join(parts)}</svg>'
    )


def _rectangle(left: int, top: int, height: int, box: Box) -> str:
    texts = (
        f'<text x="{left + 12}" y="{top + 25 + _LINE * at}" font-weight="{700 if is_heading else 400}">'
        f"{escape(''.join(filter(lambda letter: letter >= ' ', line)))}</text>"
        for at, (line, is_heading) in enumerate(box)
    )
    place = f'x="{left}" y="{top}" width="{_BOX}" height="{height}"'
    return f'<rect {place} rx="4" fill="#fff" stroke="#5B6472"/>{"".join(texts)}'


def _arrow(path: str) -> str:
    return f'<path d="{path}" stroke="#5B6472" marker-end="url(#tip)"/>'
