import pytest

from tests.indexing.faults import RESUME_WITHIN, Ordeal
from tests.writers import Audit


@pytest.mark.slow
@pytest.mark.parametrize("in_place", [False, True])
def test_nothing_is_lost_under_writers_and_crashes(own_server, own_broker, tmp_path, in_place):
    ordeal = Ordeal(own_server, own_broker, tmp_path, documents=4200, seed=1, in_place=in_place)
    audit, resumed = ordeal.run()
    assert audit == Audit()
    assert min(ordeal.writers.operations.values()) > 50
    assert len(resumed) == 6
    assert max(resumed.values()) < RESUME_WITHIN, resumed
