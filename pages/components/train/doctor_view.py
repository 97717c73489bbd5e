"""The check of this computer's hardware."""

import streamlit as st

from pages.components.common.actions import guarded
from pages.components.common.text import literal, message
from pages.components.common.waiting import is_done
from pu_core.execution.doctor_job import DoctorJob
from pu_core.workspace.store import Workspace

_MARKS = {True: ":green[:material/check:]", False: ":red[:material/close:]", None: ":gray[:material/remove:]"}


def show() -> None:
    job = DoctorJob(Workspace.open())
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
        st.button("Check again" if job.state() else "Start the check", on_click=guarded(job.start_afresh))
