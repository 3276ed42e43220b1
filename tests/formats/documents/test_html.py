import pytest

from domainmt.errors import InputError
from domainmt.formats.documents.fragments import Fragment
from domainmt.formats.documents.html import Dialect
from domainmt.text.segment import Translation


def sources(fill):
    return [segment.text for segment in fill.seen]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<P class=x>\n  One\n  two\n<P>Six", "<P class=x>\n  ONE TWO\n<P>SIX"),
        ("<img src=a.png alt=cat title='a dog'>", "<img src=a.png alt=\"CAT\" title='A DOG'>"),
        ('<a href="one" data-title="two">six</a>', '<a href="one" data-title="two">SIX</a>'),
        ('<meta name=description content="one">', '<meta name=description content="ONE">'),
        ('<input type=submit value="go">', '<input type=submit value="GO">'),
        ("<option value=1>one<option>two", "<option value=1>ONE<option>two"),
        ("<li translate=no>one<li>two", "<li translate=no>one<li>TWO"),
        ("<p translate=no>a <b translate=yes>b</b>", "<p translate=no>a <b translate=yes>B</b>"),
        ("run <code>ls &gt; a</code><!-- c --> now", "RUN <code>ls &gt; a</code><!-- c --> NOW"),
        ("{% if a<b %}one {{ x|f:'>' }}{% endif %}", "{% if a<b %}ONE {{ x|f:'>' }}{% endif %}"),
        ("&nbsp;one &lt; two, AT&T", "&nbsp;ONE &lt; TWO, AT&amp;T"),
        ('<html lang="en"><title>one</title>', '<html lang="de"><title>ONE</title>'),
        ("<![if x]>one<![odd]>", "<![if x]>ONE<![odd]>"),
    ],
)
def test_only_text_changes(fill, before, after):
    assert fill("a.html", before) == after


@pytest.mark.parametrize(
    "markup",
    [
        "<script>if (a < b) say('<p>one')</script><style>a { b: c }</style>",
        "<pre><b>one</b></pre><textarea>two</textarea>",
        '<div class="x notranslate"><div>one</div><img alt="two"></div>',
        '<meta name=viewport content="width"><input type=submit name=do value=save>',
    ],
)
def test_what_is_no_prose_stays(fill, markup):
    assert fill("a.html", markup + "<p>six") == markup + "<p>SIX"


def test_the_model_sees_whole_sentences_and_no_markup_around_them(fill):
    fill(
        "a.html",
        "<nav><a href=a>Home</a> | <a href=b>Shop</a></nav><h1><img src=c> <b>Sale</b></h1>"
        "<p>It <i>runs</i><br>on.<br>Ex<wbr>tra <kbd>x</kbd>",
    )
    assert sources(fill) == [
        "Home",
        "Shop",
        "Sale",
        "It <g1>runs</g1> <x2/> on.",
        "Extra<x1/> <x2/>",
    ]


def test_tags_follow_their_words(fill):
    fill.answers["<g1>Red</g1> big <g2>car</g2>."] = "<g2>Auto</g2> groß <g1>rot</g1> ."
    assert (
        fill("a.html", "<b>Red</b> big <a href=x>car</a>.") == "<a href=x>Auto</a> groß <b>rot</b>."
    )


def test_lost_tags_come_back_and_are_flagged(fill):
    fill.answers["a <g1>b</g1>"] = "c"
    assert fill("a.html", "a <b>b</b>") == "c<b></b>"
    assert fill.counts["repaired"] == 1


def test_a_translation_cannot_become_markup(fill):
    fill.answers["x"] = '"><script>{{ a }}&amp;'
    safe = "&gt;&lt;script&gt;&#123;{ a }}&amp;amp;"
    assert fill("a.html", '<p title="x">x') == f'<p title="&#34;{safe}">"{safe}'


@pytest.mark.parametrize(
    ("head", "written"),
    [
        (b"<meta charset=iso-8859-1>", b"\xe4\x80&#537;"),
        (b"<meta charset=utf-8>", "ä€ș".encode()),
        (b"<html>", b"&#228;&#8364;&#537;"),
    ],
)
def test_a_browser_can_decode_it(fill, head, written):
    fill.answers["x"] = "ä€ș"
    assert fill("a.html", head + b"x") == head + written


def test_a_page_that_is_cut_short_is_refused(fill):
    with pytest.raises(InputError, match=r"line 2: .* never closed"):
        fill("a.html", "<p>one\n<!-- two\n<p>six")


def test_deep_nesting_is_no_fault(fill):
    assert fill("a.html", "<font>" * 2000 + "one" + "</font>" * 2000).count("ONE") == 1


def test_a_fragment_of_xml():
    markup = '<d><t>One</t><p><x id="3"></x> is <k>kept</k>\nhere &own;</p></d>'
    fragment = Fragment(markup, Dialect(is_xml=True, ignored=["k"], keeps_lines=True))
    assert fragment.texts == ["One", "<x1/> is <x2/>\nhere <x3/>"]
    filled = fragment.filled([Translation("A & B"), Translation("<x2/> <x3/>\nist <x1/>")])
    assert filled == '<d><t>A &amp; B</t><p><k>kept</k> &own;\nist <x id="3"></x></p></d>'
