import pytest

from knowledge.text.source_cache import SourceCache


@pytest.mark.parametrize("bound", [{"characters": 5}, {"entries": 2}])
def test_the_least_recently_used_text_goes_first(bound):
    prepared = []
    cache = SourceCache(prepared.append, **bound)
    for source in ["aa", "bb", "aa", "cc", "aa", "bb"]:
        cache(source)
    assert prepared == ["aa", "bb", "cc", "bb"]


def test_a_text_over_the_bound_is_still_prepared_once():
    prepared = []
    cache = SourceCache(prepared.append, characters=1)
    cache("long")
    cache("long")
    assert prepared == ["long"]
