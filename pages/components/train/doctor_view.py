"""The check of this computer's hardware."""

import streamlit as st

from pages.components.common import session
from pages.components.common.actions import button
from pages.components.common.text import literal, message
from pages.components.common.waiting import is_done

_MARKS = {True: ":green[:material/check:]", False: ":red[:material/close:]", None: ":gray[:material/remove:]"}


def show() -> None:
    job = session.workspace().doctor
    with st.expander("Check this computer", type="compact"):
        if job.state() is None:
            st.caption("Trains a small network on the CPU and on each GPU, in under a minute.")
        elif is_done(job, "Training a small network on each device.", "The check did not finish."):
            diagnosis = job.diagnosis()
            for report in diagnosis.devices:
                lines = (
                    f"{_MARKS[check.passed]} {check.name}: {literal(check.remark)}" for check in report.checks
                )
                st.markdown(
                    "  \n".join(
                        [f"**{literal(report.name)}**{'' if report.usable else ' is not usable'}", *lines]
                    )
                )
            st.info(message(" ".join(diagnosis.advice)))
        else:
            return
        button("Check again" if job.state() else "Start the check", job.start_afresh, "doctor")
