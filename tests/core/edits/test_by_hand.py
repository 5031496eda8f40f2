import memsift


def test_add_stores_once_for_each_scope(chat):
    assert chat.call("add", "I am allergic to bee stings", "--as", "ana").stdout.startswith("Stored: Ana is allergic")
    assert chat.call("add", "I'm allergic to bee stings.", "--as", "Ana").stdout.startswith("Duplicate: Ana is")
    assert chat.api.add("I am allergic to bee stings", speaker="ana", scope="other").outcome == "stored"
    assert len(chat.api.recall("What is Ana allergic to?", mode="cheap").memories) == 1


def test_junk_and_secrets_are_refused_without_a_model_or_a_store(chat):
    no_model = ("--set", "encoder.model=/no/such/model")
    assert chat.call("add", "ok", *no_model).stdout == "Not stored: Content too short (2 chars, minimum 10)\n"
    secret = "otter" + "4471"
    refused = chat.call("add", f"Remember that my password is {secret}", "--trusted", *no_model, exit_code=1)
    assert "secret" in refused.stderr
    assert secret not in refused.output
    assert not chat.path.exists()


def test_what_a_negative_label_rejects_is_not_kept(chat):
    added = chat.api.add("Good morning everyone, hope you all had a lovely weekend")
    assert (added.outcome, added.memories) == ("rejected", [])
    assert added.detail
    assert not chat.path.exists()


def test_no_score_turns_away_what_is_added(chat):
    [memory] = chat.api.add("BTC SHORT SQUEEZE incoming").memories
    assert memory.tier == "lasting"


def test_additions_aliases_and_groups_survive_a_rebuild(chat):
    rows = chat.rows("robert: I keep bees", "ana: Bobby hates golf", "cai: The design team is moving to Austin")
    chat.run(rows)
    chat.api.add("I live in Oslo. Thanks!", speaker="ana")
    chat.call("alias", "Bobby", "@robert")
    chat.call("group", "design team", "robert", "ana")
    chat.run(rows, "--set", "gate.phatic=0", "--set", "rules.min_chars=100")
    assert chat.texts() == ["Ana lives in Oslo"]
    chat.run(rows)
    assert len(chat.api.memories(filters=memsift.Filters(person="robert"))) == 3
    chat.call("alias", "Bobby", "--remove")
    assert len(chat.api.memories(filters=memsift.Filters(person="robert"))) == 2


def test_add_takes_a_handle_and_respects_exclusions(chat):
    assert chat.api.add("I keep bees", speaker="@dora").memories[0].source_username == "dora"
    refused = chat.call("add", "I collect old maps", "--as", "Sam", "--set", "exclude.people=@sam")
    assert refused.stdout == "Not stored: The speaker is in exclude.people\n"
    assert chat.texts() == ["Dora keeps bees"]


def test_a_mistyped_name_does_not_pass_in_silence(chat):
    chat.run(chat.rows("robert: I keep bees"))
    assert chat.call("alias", "Bobby", "robert").stderr == ""
    assert "nobody in this scope was called robret" in chat.call("alias", "Rob", "robret").stderr
    assert "no alias" in chat.call("alias", "Boby", "--remove", exit_code=1).stderr
    chat.call("alias", " ", "robert", exit_code=2)


def test_only_what_is_new_is_reported_as_stored(chat):
    chat.api.add("I keep bees", speaker=" ")
    assert [memory.text for memory in chat.api.add("I keep bees. I live in Oslo.").memories] == ["User lives in Oslo"]


def test_a_secret_in_trusted_input_costs_only_its_sentence(chat):
    chat.run([{"text": "Ana likes tea. Her password is " + "Maple" + "42. Ana lives in Oslo."}], "--trusted")
    assert sorted(chat.texts()) == ["Ana likes tea.", "Ana lives in Oslo."]


def test_what_an_assistant_says_of_the_user_is_stored_plainly(chat):
    assert chat.api.add("User prefers dark mode").memories[0].text == "User prefers dark mode"
