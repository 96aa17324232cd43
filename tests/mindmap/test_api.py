from tests.team.members import Api, member, token_of


def test_a_map_is_built_read_and_guarded_through_the_api(lab):
    curator = member("curator")
    person, assistant = Api(token_of(curator, acts_as_person=True)), Api(token_of(curator))
    on_map = person("POST", "maps", {"title": "Firing"}).json()["id"]
    root = person("POST", f"maps/{on_map}/nodes", {"title": "Kiln", "notes": "Mine."}).json()
    child = assistant(
        "POST", f"maps/{on_map}/nodes", {"title": "Glaze", "parent_id": root["id"], "relationship": "fires"}
    ).json()
    twin = assistant("POST", f"maps/{on_map}/nodes", {"title": "kilns"})
    assert (twin.status_code, twin.json()["candidates"][0]["id"]) == (409, root["id"])
    assert assistant("POST", f"nodes/{child['id']}/edges", {"target_id": root["id"]}).status_code == 200

    def change(**fields):
        return assistant("PATCH", f"nodes/{root['id']}", {"expected_version": root["version"], **fields}).status_code

    assert [change(notes="Theirs."), change(append_notes="More."), change(append_notes="Stale.")] == [202, 200, 409]
    person("PUT", f"nodes/{child['id']}/place", {"x": 7, "y": 9})
    read = assistant("GET", f"maps/{on_map}").json()
    assert [(one["title"], one["notes"], one["provenance"], one["x"]) for one in read["nodes"]] == [
        ("Kiln", "Mine.\n\nMore.", "user", 0),
        ("Glaze", "", "ai", 7),
    ]
    assert [(one["from"], one["to"], one["label"]) for one in read["edges"]] == [(root["id"], child["id"], "fires")]
    assert [one["id"] for one in assistant("GET", "search/nodes?q=glaze").json()["items"]] == [child["id"]]
    assert [api("PATCH", f"maps/{on_map}", {"state": "trashed"}).status_code for api in (assistant, person)] == [
        202,
        200,
    ]
    assert (person("GET", f"maps/{on_map}").status_code, person("GET", "maps?state=trashed").json()["total"]) == (
        404,
        1,
    )
