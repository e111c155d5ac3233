import random
import textwrap
from pathlib import Path

import pytest

import wordclust
from wordclust.text.tokenizers.wrapping import is_wrapped, unwrap


def sentences(source, **settings):
    return [" ".join(words) for words in wordclust.read_corpus(source, tokenize="prose", **settings)]


@pytest.mark.parametrize(
    ("prose", "expected"),
    [
        ("Mr. Smith didn't pay $3.50. He left!", ["Mr. Smith did n't pay $ 3.50 .", "He left !"]),
        ("It is wrapped\nacross lines.\n\nA title\n\nMore.", ["It is wrapped across lines .", "A title", "More ."]),
        ("“Why?” she asked. It’s well-known.", ['" Why ? " she asked .', "It 's well-known ."]),
        ("The U.S. Army came. J. Smith went.", ["The U.S. Army came .", "J. Smith went ."]),
        ("L'eau est froide. Où es-tu ?", ["L' eau est froide .", "Où es-tu ?"]),
        ("— Vem? perguntou o Snr. Silva. Vou.", ["— Vem ? perguntou o Snr. Silva .", "Vou ."]),
        ("हम रुके।वह आया॥ राम गया।", ["हम रुके ।", "वह आया ॥", "राम गया ।"]),
        ("EU:n talous- ja rahaliitto. Huom: ei.", ["EU:n talous- ja rahaliitto .", "Huom : ei ."]),
        ("Πες ό,τι θες. Τι είναι\u037e Δεν ξέρω.", ["Πες ό,τι θες .", "Τι είναι ;", "Δεν ξέρω ."]),
        ("Er kam am 3. Mai im 19. Jahr. Gut.", ["Er kam am 3. Mai im 19. Jahr .", "Gut ."]),
        ("Er kam am 3.\u00a0Mai. Gut.", ["Er kam am 3. Mai .", "Gut ."]),
        ("I am 30. He is 4. So; but- and go.", ["I am 30 .", "He is 4 .", "So ; but - and go ."]),
        ("Он ушёл. Она осталась.", ["Он ушёл .", "Она осталась ."]),
        ("वह घर गया। हम रुके।", ["वह घर गया ।", "हम रुके ।"]),
        ("ד\"ר ג'ורג' נסע לחו״ל. אמר \"כן\" וגם 'לא'.", ["ד\"ר ג'ורג' נסע לחו״ל .", "אמר \" כן \" וגם ' לא ' ."]),
        ("Որտե՞ղ է։ Ժամը 10։30 է. գնանք: Չէ՛:", ["Որտե՞ղ է ։", "Ժամը 10 ։ 30 է . գնանք :", "Չէ՛ :"]),
        ("Note: Ann left; Bo came.", ["Note : Ann left ; Bo came ."]),
        ("ዝናብ አለ፡፡ልጁ፡መጣ፣ እኔ ሄድኩ:: ነው።", ["ዝናብ አለ ፡፡", "ልጁ መጣ ፣ እኔ ሄድኩ ::", "ነው ።"]),
        ("သူ သွားသည်၊ အိမ် ပြန်သည်။ သူ", ["သူ သွားသည် ၊ အိမ် ပြန်သည် ။", "သူ"]),
        ("ខ្ញុំ\u200bទៅ។ គាត់\u200bមក។", ["ខ្ញុំ ទៅ ។", "គាត់ មក ។"]),
        ("A well\u2010known, co\u2060op\u200e, non\u2011stop.", ["A well-known , coop , non-stop ."]),
        ("El col·legi. 한·미 1.5배 곳. 끝", ["El col·legi .", "한 · 미 1.5배 곳 .", "끝"]),
        ("Ήρθε απ' το 'σπίτι'.", ["Ήρθε απ' το ' σπίτι ' ."]),
        ("Get ``v1.2'' at www.a.org.", ["Get `` v1.2 '' at www.a.org ."]),
        ("Un po' di k'iche' o 'un po' e dogs' x", ["Un po' di k'iche' o ' un po ' e dogs ' x"]),
        ("He said,'be good' and `go home' too.", ["He said , ' be good ' and ` go home ' too ."]),
        ("П`ять, don´t, डॉ॰ राम, သူ၏ Β΄", ["П`ять , do n't , डॉ॰ राम , သူ၏ Β΄"]),
        ("Se t.ex. Ph.D. தி.மு.க. வந்தது. वह है. हम", ["Se t.ex. Ph.D. தி.மு.க. வந்தது .", "वह है .", "हम"]),
        ("וַיְהִי אֹור׃ וַיַּרְא", ["וַיְהִי אֹור ׃", "וַיַּרְא"]),
        ("Er rief ‹Halt!› Sie blieb.", ["Er rief ‹ Halt ! ›", "Sie blieb ."]),
    ],
)
def test_prose(prose, expected):
    Path("prose.txt").write_text(prose, "utf-8")
    assert sentences("prose.txt") == expected


def test_a_sentence_never_runs_on_into_the_next_file():
    Path("a.txt").write_text("No full stop")
    Path("b.txt").write_text("and no capital.")
    assert sentences("*.txt") == ["No full stop", "and no capital ."]


def test_lines_keeps_one_sentence_for_each():
    assert sentences(["One. Two.", "three"], lines=True) == ["One . Two .", "three"]


@pytest.mark.parametrize(
    ("text", "tokenize"),
    [
        ("Well, it rained. Then it stopped.\n", "prose"),
        ("Il pleut, non ? Oui, il pleut !\n", "prose"),
        ("it rained today.\nit stopped.\n", "prose"),
        ("ዛሬ ዝናብ አለ፡፡ ልጁ መጣ፣ እኔ ሄድኩ፡፡\n", "prose"),
        ("ዛሬ ዝናብ አለ ፡፡\nልጁ መጣ ፣ እኔ ሄድኩ ።\n", "whitespace"),
        ("သူ ကျောင်း သွားသည်။ ကျွန်တော် အိမ် ပြန်သည်။\n", "prose"),
        ("Որտե՞ղ է գիրքը: Ինչո՞ւ ես ուշացել:\n", "prose"),
        ("我们 见面 了 ， 他们 走 了 。\n", "whitespace"),
        ("Well , it rained .\nMr. Smith left .\n", "whitespace"),
        ("mr. smith of acme corp. in the u.s. said\nMr. Jones met Dr. Who\n", "whitespace"),
        ("메츠 , 레인저스 , 등에서 맺었다.\n가서 먹어보세요!\n판매하고 있다.\n", "whitespace"),
        ("he/PRON ,/, left/VERB ./.\nshe/PRON ,/, too/ADV ./.\n", "whitespace"),
        ("▁Well ▁, ▁it ▁rain ed ▁.\n▁So ▁, ▁we ▁left ▁.\n", "whitespace"),
        ("in palo alto calif.\nit fell\nhe said\nno\nat acme corp.\nwhy not\nit rose\n", "whitespace"),
        ("Well_UH ,_, we_PRP met_VBD ._.\nSo_RB ,_, they_PRP left_VBD ._.\n", "whitespace"),
        ("it &apos;s &quot; so &quot; he said\n", "whitespace"),
    ],
)
def test_auto(text, tokenize):
    Path("a.txt").write_text(text, "utf-8")
    assert wordclust.read_corpus("a.txt").settings.tokenize == tokenize


def test_the_choice_is_announced_stored_and_used_for_held_out_text(cli):
    Path("raw.txt").write_text("Well, we met. Then, we left.\n")
    Path("test.txt").write_text("we met, we left")
    assert "as raw prose" in cli("train raw.txt -o model").err
    scores = cli.json("eval model test.txt")
    assert (scores["tokens"], scores["unknown"]) == (6, 0)
    cli("count raw.txt -o counts")
    assert wordclust.count("counts", tokenize="auto").settings.tokenize == "prose"


def test_a_line_ends_a_sentence_unless_the_text_is_wrapped():
    messages = ["hi there", "can you help me with my order please", "sure", "it never came. Any idea", "ok"] * 20
    Path("chat.txt").write_text("\n".join(messages))
    assert len(sentences("chat.txt")) == 120
    paragraph = "It was a dark night, and the rain fell on Paris. Nobody came to see us at all. " * 30
    Path("novel.txt").write_text(textwrap.fill(paragraph, 60))
    assert sentences("novel.txt") == sentences([{"text": textwrap.fill(paragraph, 70)}]) == sentences([paragraph])


def test_paragraphs_are_wrapped_even_if_their_lines_are_uneven():
    paragraph = "It was\na dark night, and the rain fell on the roofs of Paris. Nobody came to see us at\nall."
    Path("novel.txt").write_text(f"{paragraph}\n\n" * 12)
    assert sentences("novel.txt") == sentences([paragraph.replace("\n", " ")] * 12)


def test_numbered_items_are_no_wrapped_lines():
    items = [f"{number}) Chop the onions. Fry them in a little oil" for number in range(1, 9)]
    Path("steps.txt").write_text("\n".join(items))
    assert sentences("steps.txt")[1::2] == ["Fry them in a little oil"] * 8


def test_turkish_capitals_fold_to_turkish_letters():
    assert sentences(["İnsan, Işık. In Iaşi."], lowercase=True) == ["insan , ışık .", "in iaşi ."]


@pytest.mark.parametrize(
    ("head", "tail", "elsewhere", "expected"),
    [
        ("regu-", "lations", "regulations", "regulations"),
        ("regu\u00ad", "lations", "", "regulations"),
        ("thous-", "and", "thousand", "thousand"),
        ("well-", "known", "", "well-known"),  # Nothing shows that this text hyphenates words.
        ("regu-", "lations", "fish-\ning fishing", "regulations"),
        ("well-", "known", "fish-\ning fishing well known", "well-known"),
        ("co-", "op", "fish-\ning fishing har-\nbour harbour co-op", "co-op"),
        ("anti-", "Soviet", "fish-\ning fishing", "anti-Soviet"),
        ("pre-", "and", "fish-\ning fishing", "pre - and"),
        ("rules--", "no", "fish-\ning fishing", "rules -- no"),
    ],
)
def test_a_word_that_is_broken_at_a_hyphen(head, tail, elsewhere, expected):
    text = f"The council met on Tuesday for the {head}\n{tail} of the port, and its members then\nagreed to them all.\n"
    text = f"{text}\n" * 4 + f"They had spoken at great length of the {elsewhere}.\n"
    Path("a.txt").write_text(text, "utf-8")
    assert sentences("a.txt")[0].startswith(f"The council met on Tuesday for the {expected} of the port")
    assert "".join(unwrap([text])).count("\n") == text.count("\n")


@pytest.mark.parametrize("width", [70, 135])
def test_messages_that_fill_a_limit_are_not_joined(width):
    """The same words are joined where lines break anywhere, and not where each starts and ends as a message does."""
    draw = random.Random(0)
    phrases = ["the vote is near", "we need a plan", "they said so.", "on the news", "who will win", "it was close"]
    bodies = [" ".join(draw.choices(phrases, k=12))[: width - 20].rpartition(" ")[0] for _ in range(200)]
    messages = [f"rt @user{number}: {body} #poll" for number, body in enumerate(bodies)]
    assert not is_wrapped("\n".join(messages))
    assert is_wrapped(textwrap.fill(" ".join(messages), width - 25))


def test_a_few_messages_are_not_joined():
    assert not is_wrapped("hi there\nhow are you?\n")
    assert is_wrapped("Hi there, how\nare you?\n")
    headlines = [
        "dutch cost of living falls 1.2 pct in february",
        "u.s. court allows offshore alaskan oil drilling",
    ]
    assert not is_wrapped("\n".join(headlines * 2))
