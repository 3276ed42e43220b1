import pysubs2
import pytest

from domainmt.errors import InputError


def srt(*texts, step=1):
    return "".join(
        f"{n + 1}\n00:00:{n * step:02},000 --> 00:00:{n * step:02},900\n{text}\n\n"
        for n, text in enumerate(texts)
    )


def sources(fill):
    return [segment.text for segment in fill.seen]


def test_a_sentence_is_translated_whole_and_cut_where_one_pauses(fill):
    fill.answers["I never saw the house that Mr. Lee built."] = (
        "Ich sah das Haus nie, das Lee baute."
    )
    result = fill("a.srt", srt("Yes. I never saw\nthe house that Mr.", "Lee built. Did you?"))
    assert result == srt("YES. Ich sah das Haus nie,", "das Lee baute. DID YOU?")


@pytest.mark.parametrize(
    ("texts", "step", "sentences"),
    [
        (["Well, if you", "say so."], 9, ["Well, if you", "say so."]),
        (["- Well, if\n- No, you", "do not."], 1, ["Well, if", "No, you do not."]),
        (["[door opens]\nANN: Come", "in."], 1, ["door opens", "Come in."]),
        (["I thought...", "...you left."], 1, ["I thought... you left."]),
        (["Row your boat", "Down the stream"], 1, ["Row your boat", "Down the stream"]),
        (["THE END", "It was late."], 1, ["THE END", "It was late."]),
    ],
)
def test_where_sentences_end(fill, texts, step, sentences):
    fill("a.srt", srt(*texts, step=step))
    assert sources(fill) == sentences


def test_speakers_and_styles_stay(fill):
    before = srt("- a?\n- <i>b.</i>", '{\\an8}<font color="red">c\nd.</font>', "42", "")
    assert fill("a.srt", before) == srt(
        "- A?\n- <i>B.</i>", '{\\an8}<font color="red">C D.</font>', "42", ""
    )


def test_emphasis_is_closed_in_each_cue(fill):
    fill.answers["aa <g1>bb</g1> cc dd."] = "w <g1>xx yy</g1> z."
    assert fill("a.srt", srt("aa <b>bb</b>", "cc dd.")) == srt("w <b>xx</b>", "<b>yy</b> z.")


def test_no_cue_is_left_blank(fill):
    fill.answers["Thank you very much."] = "Danke."
    assert fill("a.srt", srt("Thank you", "very much.")) == srt("Danke.", "Danke.")


def test_text_without_spaces_is_cut_too(fill):
    fill.answers["If it rains, we stay."] = "如果下雨，我们就留下。"
    assert fill("a.srt", srt("If it rains,", "we stay."), tgt="zh") == srt(
        "如果下雨，", "我们就留下。"
    )


@pytest.mark.parametrize(("words", "flagged"), [(6, 0), (14, 1)])
def test_long_text_gets_two_even_lines_and_too_long_a_flag(fill, words, flagged):
    line = " ".join(["word"] * words)
    fill.answers["a"] = f"{line} {line}"
    assert fill("a.srt", srt("a")) == srt(f"{line}\n{line}")
    assert fill.counts["flagged"] == flagged


def test_all_else_in_webvtt_stays(fill):
    text = (
        "WEBVTT - title\r\n\r\nSTYLE\r\n::cue {{ color: red }}\r\n\r\nfirst\r\n"
        "00:01.000 --> 00:02.000 align:start\r\n<v Ann Lee>{}\r\n<v Bo><c.loud>{}</c>\r\n\r\n"
        "NOTE a remark\r\n\r\nsecond\r\n00:03.000 --> 00:04.000\r\n{} <00:03.500>{}\r\n"
    )
    words = ["one &amp; two.", "six.", "Ten", "men."]
    after = text.format(*(word.upper().replace("AMP", "amp") for word in words))
    assert fill("a.vtt", text.format(*words)) == after
    assert sources(fill) == ["one & two.", "six.", "Ten men."]


@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_a_translation_cannot_become_a_cue_or_a_tag(fill, name):
    fill.answers["a"] = "<b>x\n\n--> y"
    result = fill(name, srt("a") if name == "a.srt" else "WEBVTT\n\n" + srt("a").replace(",", "."))
    assert len(pysubs2.SSAFile.from_string(result)) == result.count("-->") == 1
    assert "<b>" not in result


def test_missing_blank_lines_and_numbers_do_no_harm(fill):
    text = srt("a.", "b.", "c.").replace("\n\n2", "\n2").replace("\n3\n", "\n").rstrip()
    assert fill("a.srt", text) == text.upper()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.srt", "one\ntwo\n", "no line of times"),
        ("a.vtt", srt("a"), "does not start with WEBVTT"),
        ("a.srt", srt("a") + "2\n00:00:02,000 --> 00:0", "line 6: a cue's times"),
        ("a.srt", srt("a " * 3000), "line 2: a cue is longer than the limit"),
    ],
    ids=range(4),
)
def test_a_damaged_file_is_refused(fill, name, text, message):
    with pytest.raises(InputError, match=message):
        fill(name, text)
