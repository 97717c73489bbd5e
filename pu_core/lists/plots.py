"""Charts of a list: its gain, its cost and its hit rate."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from pu_core.charts import ESTIMATE, NEUTRAL, POSITIVE, literal, new_figure, with_chance
from pu_core.errors import told_apart
from pu_core.lists.outcomes import HitRate, ListOutcome, title_of
from pu_core.runs.forecast import Forecast

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


_MARK = {"color": ESTIMATE, "size": 12}


def list_gain_figure(shares: np.ndarray, recall: np.ndarray, forecast: Forecast) -> "Figure":
    figure = new_figure("Share of the unlabeled rows on the list", "Recall", height=300)
    grid = np.linspace(0, 1, 300) ** 2
    figure.add_scatter(x=grid, y=np.interp(grid, shares, recall), name="This model", line_color=POSITIVE)
    with_chance(figure)
    figure.add_scatter(
        x=[forecast.share], y=[forecast.recall], name="Your list", mode="markers", marker=_MARK
    )
    return figure.update_xaxes(tickformat=".0%", hoverformat=".1%").update_yaxes(tickformat=".0%")


def cost_figure(costs: pd.Series) -> "Figure":
    costs = costs[costs.index <= costs.index[costs <= 2 * costs.iloc[0] + 10].max()]  # the rest only rises
    figure = new_figure("Rows on the list", "Estimated cost", height=300)
    figure.add_scatter(x=costs.index, y=costs.to_numpy(), name="Cost", line_color=ESTIMATE)
    figure.add_scatter(x=[costs.idxmin()], y=[costs.min()], name="Cheapest", mode="markers", marker=_MARK)
    return figure.update_yaxes(rangemode="tozero", hoverformat=",.0f")


def priors_figure(table: pd.DataFrame, value: str, pattern: str) -> "Figure":
    """A value over both of Double PU's priors. An impossible pair stays blank."""
    grid = table.pivot_table(value, "loyal_prior", "prior", dropna=False)
    figure = new_figure("Interested", "Interested and loyal", height=280)
    figure.add_heatmap(
        z=grid.to_numpy(),
        text=grid.map(lambda each: "" if np.isnan(each) else pattern.format(each)).to_numpy(),
        texttemplate="%{text}",
        colorscale=[[0, "#E9E6FB"], [1, ESTIMATE]],
        showscale=False,
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    for axis, values in (("xaxis", grid.columns), ("yaxis", grid.index)):
        ticks = [f"{100 * each:.3g}%" for each in values]
        figure.layout[axis].update(
            tickvals=list(range(len(ticks))), ticktext=ticks, showgrid=False, zeroline=False
        )
    return figure.update_layout(margin_t=8)


def over_time_figure(outcomes: list[ListOutcome]) -> "Figure":
    figure = new_figure("", "Converted", height=280)
    names = list(map(literal, told_apart(title_of(each.listed) for each in outcomes)))
    groups = {
        "Acted on": [each.act for each in outcomes],
        "Control group": [each.control for each in outcomes],
    }
    for (name, rates), color in zip(groups.items(), (POSITIVE, NEUTRAL), strict=True):
        values, lows, highs = np.transpose(
            [(each.value, *each.ends) if each.answered else [np.nan] * 3 for each in rates]
        )
        if not np.isnan(values).all():
            reach = {"array": highs - values, "arrayminus": values - lows, "width": 0}
            figure.add_scatter(
                x=names, y=values, error_y=reach, name=name, mode="lines+markers", line_color=color
            )
    return figure.update_xaxes(type="category").update_yaxes(tickformat=".0%", rangemode="tozero")


def hit_rate_figure(rates: dict[str, HitRate]) -> "Figure":
    values = np.array([rate.value for rate in rates.values()])
    lows, highs = np.transpose([rate.ends for rate in rates.values()])
    figure = new_figure("Ranks", "Hit rate", height=240).add_bar(
        x=list(rates),
        y=values,
        error_y={"array": highs - values, "arrayminus": values - lows, "width": 0, "color": NEUTRAL},
        customdata=[f"{rate.positives:,} of {rate.answered:,}" for rate in rates.values()],
        hovertemplate="%{customdata}<extra></extra>",
        marker_color=POSITIVE,
    )
    figure.update_layout(showlegend=False, margin_t=8, bargap=0.45)
    return figure.update_xaxes(type="category").update_yaxes(tickformat=".0%", rangemode="tozero")
