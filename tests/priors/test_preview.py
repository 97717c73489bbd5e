import numpy as np

from pu_core.priors.preview import preview_priors
from tests.problems import readers, spec_for


def test_the_warning_about_few_loyal_rows_quotes_the_recommended_prior(storage):
    table = readers(400)
    table["card"] *= np.cumsum(table["card"]) <= 12
    preview = preview_priors(storage.content.dataset(spec_for(storage, table).data))
    (notice,) = preview.notices
    assert f"{preview.loyal_estimates['auto'].value:.2%}" in notice.text
