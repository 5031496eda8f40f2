SUPPORT = ("--set", "input.scope_per_customer=true")


def placed(chat):
    return dict(chat.api.table("messages").select("text", "scope").rows())


def test_each_customer_gets_a_scope_with_the_replies_to_them(chat):
    rows = [
        *chat.rows("sam: Hello Ana", "ana: My booking is for Porto", "assistant: Porto it is", conversation="1"),
        *chat.rows("bob: I fly to Oslo", "sam: Oslo is booked", "bob: I regret this line", conversation="2"),
        *chat.rows("ana: It is me again", conversation="3"),
        *chat.rows("user: I gave no name", "sam: That is fine", conversation="4"),
        {"conversation": "2", "id": "2/2", "deleted": True},
    ]
    done = chat.run(rows, *SUPPORT, "--set", "input.agents=Sam", "--scope", "shop", command="ingest")
    assert not done.stderr
    assert placed(chat) == {
        **dict.fromkeys(("Hello Ana", "My booking is for Porto", "Porto it is", "It is me again"), "shop/ana"),
        **dict.fromkeys(("I fly to Oslo", "Oslo is booked"), "shop/bob"),
        **dict.fromkeys(("I gave no name", "That is fine"), "shop/4"),
    }


def test_a_role_column_says_who_the_agents_are(chat):
    file = chat.folder / "tickets.csv"
    file.write_text("conversation,speaker,role,text\n1,Sam,Agent,Hello\n1,Sam Roe,Customer,My bag is lost\n")
    chat.run(file, *SUPPORT, command="ingest")
    assert placed(chat) == dict.fromkeys(("Hello", "My bag is lost"), "default/Sam Roe")


def test_a_reply_that_may_be_anyones_is_given_to_no_customer(chat):
    rows = [
        *chat.rows("ana: I fly to Porto", "bob: I fly to Oslo", "agent: Your seat is 4A"),
        *chat.rows("agent: Are you still there"),
    ]
    done = chat.run(rows, *SUPPORT, command="ingest")
    assert "several customers" in done.stderr
    assert "without a customer" in done.stderr
    assert placed(chat) == {
        "I fly to Porto": "default/ana",
        "I fly to Oslo": "default/bob",
        **dict.fromkeys(("Your seat is 4A", "Are you still there"), "default"),
    }
