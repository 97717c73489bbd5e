"""Whether a view can be read: by axe-core, in both themes and at a phone's width."""

from axe_playwright_python.sync_playwright import Axe

# Streamlit's own markup, which no page can change.
_NOT_OURS = {}
_OVERFLOW = "main => main.scrollWidth - main.clientWidth"


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [
        f"{each['id']}: {node['html'][:200]} {node['failureSummary'][:300]}"
        for each in violations
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
        if _NOT_OURS.get(each["id"], "\0") not in node["html"]
    ]


def check_readable(tab):
    tab.settle()
    assert serious_faults(tab.page) == []
    assert tab.page.get_by_test_id("stMain").evaluate(_OVERFLOW) == 0
