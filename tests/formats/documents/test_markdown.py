import html

import pytest
from markdown_it import MarkdownIt

render = MarkdownIt().enable(["table", "strikethrough"]).render


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("> - one\n>   two  \n>   Six\n", "> - ONE TWO  \n>   SIX\n"),
        ("one\r\ntwo\\\r\nSix\r\n\r\n* ten\r\n", "ONE TWO\\\r\nSIX\r\n\r\n* TEN\r\n"),
        ("a *b* __c__ ~~d~~ `e` $f$ <http://g.h>", "A *B* __C__ ~~D~~ `e` $f$ <http://g.h>"),
        ('a [b](c "d") ![e](f) http://g.h/i_j.', 'A [B](c "D") ![E](f) http://g.h/i_j.'),
        ("[a], [a][] or [b][api.b]\n\n[a]: c 'd'", "[A][a], [A][a] OR [B][api.b]\n\n[a]: c 'D'"),
        ("a | a\n-|-\nb `c\\|d` | b", "A | A\n-|-\nB `c\\|d` | B"),
        ("- [x] a[^n]\n\n[^n]: n", "- [x] A[^n]\n\n[^n]: N"),
        (
            "> [!note]\n> a\n\n:::tip\n:class: x\nb\n:::",
            "> [!note]\n> A\n\n:::tip\n:class: x\nB\n:::",
        ),
        ('!!! note "a"\n    b\n\n=== "c"\n    d', '!!! note "A"\n    B\n\n=== "C"\n    D'),
        ("a [b]({{ site.url }}/c) {{< icon x >}}", "A [B]({{ site.url }}/c) {{< icon x >}}"),
        ('- <div title="a">\n  b\n  </div>', '- <div title="A">\n  B\n  </div>'),
        ("a <span translate=no>b *c*</span> d", "A <span translate=no>b *c*</span> D"),
        ("the <code> tag\n\nnext", "THE <code> tag\n\nNEXT"),
        ("a \\* b_c &copy; [d]", "A \\* B_C &copy; [D]"),
        ("---\ntitle: a # c\nslug: b\n---\nd", '---\ntitle: "A" # c\nslug: b\n---\nD'),
        ("---\r\nsummary: >-\r\n  a\r\nx: b\r\n---\r\n", '---\r\nsummary: "A"\r\nx: b\r\n---\r\n'),
        ("---\rtitle: a\rslug: b\r---\rc\r", '---\rtitle: "A"\rslug: b\r---\rC\r'),
        ("+++\ntitle = 'a'\nurl = 'b'\n+++\n", "+++\ntitle = \"A\"\nurl = 'b'\n+++\n"),
    ],
)
def test_only_text_changes(fill, before, after):
    assert fill("a.md", before) == after


@pytest.mark.parametrize(
    "markup",
    [
        "```sh\nmake all\n```\n\n    indented",
        "<!-- one\n\ntwo -->\n\n[//]: # (note)",
        '<div translate="no">\n\n# one *two*\n\n</div>',
        "{% highlight c %}\nint one;\n\nint two;\n{% endhighlight %}",
        "$$\nx + y\n$$\n\n[TOC]\n\n::: pkg.module\n    options: all",
        "---\n{{ settings }}\nkey: [\n---",
    ],
)
def test_what_is_no_prose_stays(fill, markup):
    assert fill("a.md", markup + "\n\nsix\n") == markup + "\n\nSIX\n"


def test_a_block_whose_translation_is_the_same_keeps_its_bytes(fill):
    kept = "> ONE \n>  [TWO] *SIX*\t&#65; ![TWO]\n\n[TWO]: a\n"
    assert fill("a.md", "ten\n\n" + kept) == "TEN\n\n" + kept


def test_links_to_headings_still_lead_there(fill):
    fill.answers |= {"Shop": "Laden", "Set up": "Einrichten", "Help": "Hilfe"}
    assert fill("a.md", "# Shop\n## Set up ##\nSet up\n---\n## Help {#faq}\n## API\n") == (
        '# Laden\n## Einrichten<a id="set-up"></a> ##\nEinrichten<a id="set-up-1"></a>\n---\n'
        "## Hilfe {#faq}\n## API\n"
    )


@pytest.mark.parametrize(
    "answer",
    ["1. Mai", "# a", "- a", "> a", "---", "~~~", "*a* _b_ `c` [d](e) <f> &amp; \\", "a | b"],
)
@pytest.mark.parametrize("page", ["x", "- x", "x | 2\n-|-", "x * 2 [_`"])
def test_a_translation_cannot_become_markup(fill, page, answer):
    source = "x * 2 [_`" if "*" in page else "x"
    fill.answers[source] = answer
    assert render(fill("a.md", page)) == render(page).replace(source, html.escape(answer))


@pytest.mark.parametrize(
    ("answer", "written"),
    [
        ("die <g1>Haus</g1>tür", "die *Haus*tür"),
        ("这是<g1>“门”</g1>啊", "这是<em>“门”</em>啊"),
    ],
)
def test_emphasis_is_written_so_that_it_works(fill, answer, written):
    fill.answers["the <g1>front</g1> door"] = answer
    assert fill("a.md", "the _front_ door") == written


def test_a_link_does_not_become_a_picture(fill):
    fill.answers["go <g1>here</g1>"] = "Los!<g1>hier</g1>"
    assert render(fill("a.md", "go [here](a)")) == '<p>Los!<a href="a">hier</a></p>\n'


def test_a_footnote_stays_at_its_word_and_hides_no_full_stop(fill):
    fill.answers["One<x1/> two."] = "Eins <x1/> zwei."
    assert fill("a.md", "One[^1] two.[^2] Six.") == "Eins[^1] zwei.[^2] SIX."
