import polars as pl
import pytest

from memsift.transforms.guards.language import is_english


def english(text):
    return pl.select(is_english(pl.lit(text, pl.String))).item()


@pytest.mark.parametrize(
    "text",
    [
        "I teach chemistry",
        "Ana likes skiing",
        "Ben teaches woodworking",
        "Whisk softened butter vigorously",
        "k thx bai",
        "hiya Zoë, wb hon",
        "sdfkj wrtpl xcvmn lkjhg",
        "heyyyy wooooo yaaaay",
        "We met José and Renée at a café in Zürich",
        "I had pain au chocolat and a crème brûlée for breakfast",
        "My favourite word in Japanese is 木漏れ日",
        "see https://example.de/ich/und/das",
        "¯\\_(ツ)_/¯",
        "12345",
        "",
        None,
    ],
)
def test_english_slang_and_noise(text):
    assert english(text) is True


@pytest.mark.parametrize(
    "text",
    [
        "Ich wohne in Hamburg",
        "Mein Bruder hat einen neuen Job als Manager",
        "Je suis végétarienne",
        "J’habite à Nantes",
        "Tengo diabetes",
        "Mi hermano vive en Quito",
        "Eu moro no Porto",
        "Lavoro come infermiere a Bari",
        "Ik heb twee katten",
        "Jag är allergisk mot nötter",
        "Mam dwoje dzieci i psa",
        "Kardeşim İzmir'de yaşıyor",
        "Tôi sống ở Hà Nội",
        "Saya tinggal di Bandung",
        "Nire ahizpa Bilbon bizi da",
        "mera bhai Pune mein rehta hai",
        "Я работаю в Google",
        "我在用 Postgres",
        "私は猫が好きです",
        "저는 부산에 살아요",
        "أنا أعيش في عمان",
        "मैं शाकाहारी हूँ",
    ],
)
def test_other_languages(text):
    assert english(text) is False
