import json
import socket

from tests.search.indices import MARKUP


def test_search_as_json_and_its_query_as_dsl(cli, client, articles):
    asked = ("search", articles, "clean energy", "--facet", "Power-Grids", "--size", 3)
    results = json.loads(cli(*asked, "--json").stdout)
    assert len(results["hits"]) == 3
    assert results["facets"][0] == {
        "key": "power grid",
        "label": "power grid",
        "count": results["total"],
    }
    pasted = client.search(
        index=f"enriched-{articles}", body=json.loads(cli(*asked, "--show-query").stdout)
    )
    assert [(hit["_id"], hit["_score"]) for hit in pasted["hits"]["hits"]] == [
        (hit["id"], hit["score"]) for hit in results["hits"]
    ]


def test_the_terminal_gets_text_and_no_codes(cli, hostile):
    shown = cli("search", hostile, "payload \udcff").stdout
    assert shown.startswith("1 result\n")
    assert f"payload {MARKUP}" in shown
    assert "[red]x[/red]" in " ".join(shown.split())
    assert all(line.isprintable() for line in shown.split("\n"))


def test_mistakes_are_named(cli, articles, index):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in [
            (("search", index, "x"), f"No index or alias is named '{index}'"),
            (("search", articles, "--size", 10_001), "first 10,000 results"),
            (("serve", index, "--port", 0), f"No index or alias is named '{index}'"),
            (("serve", articles, "--port", taken.getsockname()[1]), "another --host or --port"),
            (("serve", "--host", "0.0.0.0", "--port", 0), "name the indices"),
        ]:
            failed = cli(*arguments, check=False, timeout=60)
            assert failed.returncode == 1
            assert message in failed.stderr
