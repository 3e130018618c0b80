import random
from datetime import timedelta

import pytest
import sqlalchemy

from cellwarden.platform import rest
from cellwarden_services.api.records import audit, listing, measurements, outbox, samples
from cellwarden_services.api.records.errors import NotFoundError
from cellwarden_services.api.records.tables import now
from tests.services.examples import accept, fitted, lab


def names(database, **wanted):
    page = listing.page(database, lab(database), rest.Listing(**wanted))
    return [row.sample.name for row in page.items]


def test_a_search_finds_part_of_a_name_in_any_case_and_takes_wildcards_literally(database):
    for name in ("HeLa 50%", "HELA_2", "Straße Ä", "Probe a\u0308 5 µl", "a/b\\c", "ΟΔΟΣ"):
        accept(database, name=name)
    accept(database, name="HeLa of others", project="other")
    expected = {
        "hela": ["HELA_2", "HeLa 50%"],
        "%": ["HeLa 50%"],
        "a_": ["HELA_2"],
        "h%a": [],
        "ä": ["Probe a\u0308 5 µl", "Straße Ä"],
        "STRASSE": ["Straße Ä"],
        "5  ΜL": ["Probe a\u0308 5 µl"],
        "/b\\": ["a/b\\c"],
        "οδος": ["ΟΔΟΣ"],
        "others": [],
    }
    assert {term: names(database, search=term) for term in expected} == expected


def test_paging_through_any_search_gives_what_a_plain_scan_gives(database):
    rng = random.Random(0)

    def word(longest):
        return "".join(rng.choices("ab%_", k=rng.randint(1, longest)))

    kept = [accept(database, name=word(9), label=rng.choice("xy")) for _ in range(40)][::-1]
    for term, label in ((word(5), rng.choice(["x", None])) for _ in range(40)):
        found, wanted = [], rest.Listing(search=term, label=label, limit=7)
        while wanted:
            page = listing.page(database, lab(database), wanted)
            found += [row.id for row in page.items]
            wanted = page.next and wanted.model_copy(update={"before": page.next})
        assert found == [
            m.id for m in kept if term in m.sample.name and label in (None, m.sample.label)
        ]


def test_filters_combine_and_their_menus_hold_only_this_projects_values(database):
    accept(database, name="a", label="HeLa", instrument="MR 1")
    accept(database, name="b", label=" cho ", instrument="MR 2")
    last = accept(database, name="c", label="HeLa", instrument="MR 2")
    accept(database, name="d", label="secret", instrument="secret", project="other")
    today, day = last.created_at.date(), timedelta(days=1)
    assert names(database, label="HeLa") == ["c", "a"]
    assert names(database, label="HeLa", instrument="MR 2", state="pending") == ["c"]
    assert names(database, since=today, until=today, limit=1) == ["c"]
    assert names(database, since="0001-01-01", until="9999-12-31", state="") == ["c", "b", "a"]
    assert names(database, since=today + day) == names(database, until=today - 2 * day) == []
    facets = listing.facets(database, lab(database))
    assert (facets.labels, facets.instruments) == (("cho", "HeLa"), ("MR 1", "MR 2"))
    newest, _ = listing.instruments(database, lab(database))
    assert (newest.name, newest.last_seen_at) == ("MR 2", last.created_at)
    assert newest.last_seen_at <= now()


def test_a_longer_page_needs_no_more_queries(database):
    for _ in range(12):
        accept(database)
    for event in outbox.unpublished(database, "fitter"):
        measurements.add_result(database, fitted(event))
    project_id, queries = lab(database), []
    sqlalchemy.event.listen(database.engine, "before_cursor_execute", lambda *_: queries.append(1))
    counts = []
    for limit in (1, 12):
        queries.clear()
        assert listing.page(database, project_id, rest.Listing(limit=limit)).items[-1].result
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_edit_changes_all_or_none_and_the_trail_keeps_the_old_value(database):
    own, foreign = accept(database, label="HeLa", donor="D1"), accept(database, project="other")
    project_id, changes = lab(database), rest.Changes(label="CHO", flask="F1")
    with pytest.raises(NotFoundError):
        samples.edit(database, project_id, "bo", {own.id: changes, foreign.id: changes})
    assert names(database, label="CHO") == []
    for changed in ([own.id], []):
        assert samples.edit(database, project_id, "bo", {own.id: changes}) == changed
    samples.edit(database, project_id, "bo", {own.id: rest.Changes(flask=" ")})
    sample = listing.find(database, project_id, own.id).sample
    assert (sample.label, sample.donor, sample.flask) == ("CHO", "D1", None)
    trail = audit.page(database, project_id, rest.Paging(), own.id).items
    assert [(entry.actor, entry.action, entry.detail) for entry in trail] == [
        ("bo", "edited", "flask: F1 → (none)"),
        ("bo", "labelled", "label: HeLa → CHO; flask: (none) → F1"),
        ("ada", "submitted", "label: HeLa; donor: D1"),
    ]


def test_a_deleted_sample_is_hidden_until_it_is_restored(database):
    kept = accept(database, name="a", label="HeLa")
    samples.set_deleted(database, lab(database), "ada", [kept.id], deleted=True)
    assert (names(database), names(database, search="a")) == ([], [])
    assert (names(database, deleted=True), listing.facets(database, lab(database)).labels) == (
        ["a"],
        (),
    )
    with pytest.raises(NotFoundError):
        listing.find(database, lab(database), kept.id)
    samples.set_deleted(database, lab(database), "ada", [kept.id], deleted=False)
    assert listing.find(database, lab(database), kept.id) == kept


def test_a_project_spells_a_label_one_way_until_all_its_samples_are_changed(database):
    def relabel(ids, label):
        samples.edit(database, lab(database), "ada", dict.fromkeys(ids, rest.Changes(label=label)))
        return listing.facets(database, lab(database)).labels

    accept(database, project="other", label="HELA")
    ids = [accept(database, label=n, instrument=n).id for n in ("Hela", "hela", None)]
    assert listing.facets(database, lab(database)).instruments == ("Hela",)
    assert relabel(ids[1:], "HeLa") == ("Hela",)
    assert len(names(database, label="Hela")) == 3
    assert relabel(ids, "HeLa") == ("HeLa",)


def test_a_sample_is_found_by_its_files_name_after_a_renaming_and_by_no_other_ending(database):
    key = accept(database, name="x").id
    samples.rename(database, lab(database), "bo", key, "y")
    found = samples.filed_as(database, lab(database), ["day 1\\X", "x.2", ""])
    assert found == {"day 1\\X": [key], "x.2": [], "": []}


def test_a_renamed_sample_is_found_by_its_new_name_alone(database):
    key = accept(database, name="series 1").id
    samples.rename(database, lab(database), "bo", key, "Serum 1")
    assert [names(database, search=term) for term in ("series", "serum", "ser")] == [
        [],
        ["Serum 1"],
        ["Serum 1"],
    ]
    latest, _ = audit.page(database, lab(database), rest.Paging(), key).items
    assert (latest.actor, latest.detail) == ("bo", "name: series 1 → Serum 1")
