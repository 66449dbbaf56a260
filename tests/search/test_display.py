from indexer.search import Facet, Results, SearchRequest
from indexer.search.display import show


def test_facets_with_the_same_label_are_both_listed(capsys):
    facets = [Facet("chat", "chats", 12), Facet("chats", "chats", 3)]
    nothing = {"hits": [], "filters": [], "widened": {}, "fields": [], "like": None}
    show(Results(total=15, facets=facets, pages=2, truncated=False, **nothing), SearchRequest())
    assert capsys.readouterr().out.splitlines()[-2:] == ["  12  chats", "   3  chats"]
