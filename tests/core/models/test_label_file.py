import polars as pl
import pytest

from memsift.errors import MemsiftError
from memsift.models.label_file import read_labels
from memsift.transforms.spreadsheet import for_csv


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8"):
        path = tmp_path / "labels"
        path.write_bytes(content.encode(encoding))
        return read_labels(path)

    return read


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('text,keep\n"Zoë rows, daily",yes\nhello,no\nunsure,\n', "utf-8"),
        ('Text,Keep,,\r\n"Zoë rows, daily",TRUE,,\r\n,,,\r\nhello,FALSE,,\r\n', "utf-8-sig"),
        ("\nkeep;text\r1;Zoë rows, daily\r0;hello\r", "utf-8"),
        ("text\tkeep\r\nZoë rows, daily\tKeep \r\nhello\tdrop\r\n", "utf-16"),
        ('{"text": "Zoë rows, daily", "keep": true}\n\n{"text": "hello", "keep": 0}\n{"text": "unsure"}', "utf-8-sig"),
    ],
)
def test_files_as_people_save_them(read, content, encoding):
    assert read(content, encoding).select("text", "keep", "labels").rows() == [
        ("Zoë rows, daily", True, None),
        ("hello", False, None),
    ]


def test_labels_say_whether_to_keep(read):
    expected = [(True, ["joy", "fact", "time"]), (False, ["phatic"]), (False, [])]
    table = read("labels,text\nTime; joy,a\nphatic,b\nnone,c\n")
    lines = read('{"text":"a","labels":["time","joy"]}\n{"text":"b","labels":"phatic"}\n{"text":"c","labels":[]}')
    assert table.select("keep", "labels").rows() == lines.select("keep", "labels").rows() == expected


def test_quotes_in_a_tsv(read):
    assert read('text\tkeep\n"Emma" is my favourite\tyes\n')["text"].item() == '"Emma" is my favourite'
    assert read('text\tkeep\n"""Emma"" is\nmy favourite"\tyes\n')["text"].item() == '"Emma" is\nmy favourite'


def test_our_own_csv_comes_back_unchanged(read):
    texts = ["=1+1", "- milk", "@ana hi", "+44 number", "'tis true"]
    rows = pl.DataFrame({"message_id": "007", "sentence": range(5), "text": texts, "keep": "yes"})
    assert read(for_csv(rows).write_csv()).select("message_id", "sentence", "text").equals(rows.drop("keep"))


def test_secrets_are_masked(read):
    assert (
        read("text,keep\nmy password is " + "otter" + "4471x,no")["text"].item().startswith("my password is [secret:")
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "needs a header"),
        ("sentence,keep\nprivate,yes", "needs a header"),
        ("text,keep\nprivate,", "no labelled rows"),
        ("text,keep\nprivate,perhaps private", "line 2: keep must be"),
        ("text,keep\n,yes", "line 2: a labelled row needs a text"),
        ("text,labels\nprivate,private", "line 2: unknown label"),
        ("text,keep,labels\nprivate,no,joy", "line 2: keep and labels disagree"),
        ("keep,text\nyes,private, too", "line 2: more cells"),
        ('text,keep\n"private,yes\n', "quote does not close"),
        ('{"text": "a", "keep": 1}\n["private"]', "line 2: not a JSON object"),
        ("text,keep\nprivate café,yes", "not UTF-8"),
    ],
)
def test_bad_files_name_the_cause_and_quote_nothing(read, content, cause):
    with pytest.raises(MemsiftError, match=cause) as error:
        read(content, "cp1252")
    assert "private" not in str(error.value).partition("labels")[2]


def test_a_missing_file(tmp_path):
    with pytest.raises(MemsiftError, match="Cannot read"):
        read_labels(tmp_path / "absent.csv")


@pytest.mark.parametrize("top", ["sep=;\r\n", "Our labels, June;;\r\n;;\r\n", 'sep=;\r\n"A title, with text"\r\n'])
def test_a_sep_line_and_title_rows_are_passed_over(tmp_path, top):
    path = tmp_path / "labels.csv"
    path.write_text(f"{top}Text;Keep\r\nI keep bees, and hens;yes\r\nhello;no\r\n", encoding="utf-8-sig", newline="")
    assert read_labels(path).select("text", "keep").rows() == [("I keep bees, and hens", True), ("hello", False)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text,lasting\na,yes\nb,no\nc,", [(True, True), (None, False)]),
        ("text,tier\na,Lasting\nb,detail\nc,none", [(True, True), (True, False), (False, False)]),
        ("text,keep,lasting\na,yes,\nb,no,\nc,yes,no", [(True, None), (False, False), (True, False)]),
        ("text,outcome,tier,keep\na,kept,lasting,no\nb,kept,detail,", [(False, False)]),  # an export of the decisions
    ],
)
def test_labels_of_the_tier(tmp_path, content, expected):
    (path := tmp_path / "labels.csv").write_text(content)
    assert read_labels(path).select("keep", "lasting").rows() == expected


def test_what_is_lasting_cannot_be_dropped(tmp_path):
    (path := tmp_path / "labels.csv").write_text("sep=,\ntext,keep,lasting\na,no,yes")
    with pytest.raises(MemsiftError, match="line 3: keep, lasting and tier disagree"):
        read_labels(path)
