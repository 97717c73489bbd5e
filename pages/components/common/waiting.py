"""Waiting for a job, while the rest of the page stays usable."""

import streamlit as st

from pages.components.common.text import message
from pu_core.execution.jobs import Job
from pu_core.workspace.run import State


def is_done(job: Job, waiting: str, failed: str, place: str = "") -> bool:
    """Start the job if nobody has. Until it has a result, say so, and draw the page again when it does.

    `place` tells apart the places on one page that wait for the same job.
    """
    if job.state() is None:
        job.start()
    state = job.state()
    if state == State.RUNNING:
        _wait_for(job, waiting)
    elif state == State.FAILED:
        st.error(message(f"{failed} {job.failure()}"))
        st.button("Try again", on_click=job.start, key=f"retry-{job.path('log')}-{place}")
    return state == State.FINISHED


@st.fragment(run_every=1)
def _wait_for(job: Job, waiting: str) -> None:
    if job.state() != State.RUNNING:
        st.rerun()
    if (share := job.progress()) is None:
        st.info(waiting, icon="spinner")
    else:
        st.progress(share, waiting)
