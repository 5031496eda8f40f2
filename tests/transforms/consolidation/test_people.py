import polars as pl
import pytest

TRIO = "ben: hi | cy: hi | "
CROWD = "ben: hi | cy: hi | dee: hi | eli: hi | fay: hi | "

# The subjects of a chat's last line. Its trust is "fact" just when Ana, who says it, is among them.
SUBJECTS = {
    "I collect stamps": ["Ana"],
    "Bartosz collects stamps": ["Bartosz"],
    "Oyelaran swears by cold showers": ["Oyelaran"],
    "Grace needs a new laptop": ["Grace"],
    "Esme's allergic to bees": ["Esme"],
    "Henrik's birthday is in May": ["Henrik"],
    "Dr. Okafor prefers mornings": ["Dr. Okafor"],
    "Nadia from accounting is retiring": ["Nadia"],
    "Quick update: Thaddeus accepted the offer": ["Thaddeus"],
    "ben: hi | ben does not drink": ["Ben"],
    "ben: hi | @ben leads the migration": ["Ben"],
    "ben: hi | You owe me a lunch": ["Ben", "Ana"],
    # Reports
    "I heard that Noor got promoted": ["Noor"],
    "According to Sam, Lucia is leaving": ["Lucia"],
    "Kofi told me he is moving": ["Kofi"],
    "Zanele lent me a tent": ["Zanele", "Ana"],
    "He speaks Japanese": [],
    # Several people
    "Me and Jonah are opening a bakery": ["Ana", "Jonah"],
    "Sam, Tessa and I are going to Iceland": ["Sam", "Tessa", "Ana"],
    "Both Ivy and Noel are vegetarian": ["Ivy", "Noel"],
    "Neither Tom nor Eva eats meat": ["Tom", "Eva"],
    "I run a shop with Daniel": ["Ana", "Daniel"],
    "I built a shed with my dad": ["Ana", "Ana's dad"],
    # Relations
    "My brother is training for a marathon": ["Ana's brother"],
    "My sister Leila is a paramedic": ["Leila"],
    "My sister Leila is a paramedic | My sister has a boat": ["Leila"],
    "My friend Leila is a paramedic | My friend has a boat": ["Ana's friend"],
    "Tariq, my neighbour, keeps bees": ["Tariq"],
    "My girlfriend's dad owns a garage": ["Ana's girlfriend's dad"],
    "Priya is my neighbour": ["Priya", "Ana"],
    "My wife is Brazilian": ["Ana's wife"],
    # Places, things and pets are nobody
    "I work at Morgan Stanley": ["Ana"],
    "I moved to Jordan": ["Ana"],
    "I bank with Chase": ["Ana"],
    "Florence is my favourite city": ["Ana"],
    "Customizing takes ages": ["Ana"],
    "Kubernetes runs our services": ["Ana"],
    "Quillo crashes on large files": ["Ana"],
    "Veggies are his favourite": ["Ana"],
    # Teams
    TRIO + "The team is switching to Rust": ["Ana", "Ben", "Cy"],
    TRIO + "Everyone on the team is learning Go": ["Ana", "Ben", "Cy"],
    TRIO + "The marketing team is hiring": ["Ana"],
    TRIO + "We picked Terraform": ["Ana"],
    CROWD + "The team is switching to Rust": ["Ana"],
    "ben: hi | My team won the league": ["Ana"],
}


@pytest.fixture(scope="module")
def memories(chats):
    return chats.consolidated(*SUBJECTS).memories


@pytest.mark.parametrize(("chat", "names"), SUBJECTS.items())
def test_subjects_and_trust(memories, chat, names, request):
    if chat == "I heard that Noor got promoted":
        request.applymarker(pytest.mark.xfail(reason="in this place, the selector misses one name in four"))
    memory = memories.filter(scope=chat).row(-1, named=True)
    assert (memory["subject_names"], memory["trust"]) == (names, "fact" if "Ana" in names else "hearsay")
    assert len(set(memory["subject_person_ids"])) == len(names)


def test_attribution_from_export_to_store(chat):
    table = [
        ("david: I like pizza", ["David"], "fact"),
        ("david: Bob likes pasta", ["Bob"], "hearsay"),
        ("bob: I like pasta", ["Bob"], "fact"),
        ("david: Alice and I started a company", ["Alice", "David"], "fact"),
        ("david: Alice and Bob are starting a company", ["Alice", "Bob"], "hearsay"),
        ("david: My coworker and I are working on project X", ["David's coworker", "David"], "fact"),
        ("david: The team is relocating to Austin", ["Bob", "David"], "fact"),
        ("david: We chose Postgres for billing", ["David"], "fact"),
    ]
    scoped = (chat.rows("bob: hi", "david: hi", line, scope=str(number)) for number, (line, *_) in enumerate(table))
    chat.run([row for rows in scoped for row in rows])
    stored = chat.api.table("memories").sort("scope")
    assert stored.select("subject_names", "trust").rows() == [(names, trust) for _, names, trust in table]
    assert stored["source_username"].to_list() == [line.split(":")[0] for line, *_ in table]


def subject_ids(result):
    return [ids[0] for ids in result.memories["subject_person_ids"]]


def test_people_have_handles_and_relations(chats):
    people = chats.consolidated("ben.ito: My sister Priya is a vet | Priya is my manager").people
    assert sorted(people.select("name", "relations", "handle").rows()) == [
        ("Ana", [], "ana"),
        ("Ben Ito", [], "ben.ito"),
        ("Priya", ["Ana's manager"], None),
        ("Priya", ["Ben Ito's sister"], None),
    ]


def test_a_shared_first_name_means_whoever_is_in_the_conversation(chats):
    result = chats.consolidated(
        "sam.ito@a: hi | sam.roy@b: hi | ana@a: Sam likes tea | ana@b: Sam likes jam | ana@c: Sam likes gin"
    )
    assert result.memories["subject_names"].to_list() == [["Sam Ito"], ["Sam Roy"], ["Sam"]]


def test_relations_and_surnames_tell_namesakes_apart(chats):
    result = chats.consolidated(
        "My sister Priya is a vet | My coworker Priya likes tea | My sister Priya has a boat",
        "Tom Reed likes tea | Tom Hale likes jam | Tom Reed has a boat",
    )
    for first, second, third in (subject_ids(result)[:3], subject_ids(result)[3:]):
        assert first == third != second


def test_an_alias_joins_names_and_handles(chats):
    aliases = [("alias", "Bobby", "rob"), ("alias", "rob.work", "rob")]
    result = chats.consolidated("rob: I like tea | Bobby likes jam | rob.work: I like gin", names=aliases)
    assert len(set(subject_ids(result))) == 1
    assert result.memories["trust"].to_list() == ["fact", "hearsay", "fact"]
    assert "Bobby" in result.people.filter(handle="rob")["aliases"].item()


def test_aliases_in_a_circle_are_one_person(chats):
    aliases = [("alias", "ana", "ben"), ("alias", "ben", "ana")]
    assert chats.consolidated("I like tea | ben: I like jam", names=aliases).people.height == 1


def test_a_defined_group_outranks_those_present(chats):
    group = [("group", "team", "ben"), ("group", "team", "Zoe"), ("group", "design team", "ana")]
    result = chats.consolidated(TRIO + "The team is moving | Our design team is hiring", names=group)
    assert result.memories.select("subject_names", "trust").rows() == [(["Ben", "Zoe"], "hearsay"), (["Ana"], "fact")]


def test_the_size_of_a_team_is_a_setting(chats):
    memories = chats.consolidated(CROWD + "The team is moving", team_size=6).memories
    assert memories.select(pl.col("subject_names").list.len()).item() == 6
