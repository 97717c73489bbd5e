"""Whether a view can be read: by axe-core, in the light and the dark theme, and at a phone's width."""

from axe_playwright_python.sync_playwright import Axe

_OVERFLOW = "main => main.scrollWidth - main.clientWidth"
_IS_DARK = "getComputedStyle(document.querySelector('.stApp')).colorScheme == 'dark'"


def serious_faults(page):
    violations = Axe().run(page).response["violations"]
    return [
        f"{each['id']}: {node['html'][:200]} {node['failureSummary'][:300]}"
        for each in violations
        if each["impact"] in ("serious", "critical")
        for node in each["nodes"]
    ]


def check_readable(tab):
    tab.settle()
    assert _lasting_faults(tab) == []


def check_dark_and_narrow(tab):
    """It costs a second tab, so only the busiest views get it."""
    other = tab.second_tab(width=390, color_scheme="dark")
    assert other.page.evaluate(_IS_DARK)
    assert _lasting_faults(other) == []
    assert other.page.get_by_test_id("stMain").evaluate(_OVERFLOW) == 0
    other.page.close()


def _lasting_faults(tab):
    """Text that is still fading in has too little contrast, so a finding must outlast that."""
    for _ in range(10):
        if not (faults := serious_faults(tab.page)):
            break
        tab.settle()
    return faults
