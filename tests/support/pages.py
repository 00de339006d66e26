"""The status pages, as a reader sees them."""

import html
import re

AWKWARD = """<b>it's "其他" $(echo x) `echo y` \\ &amp; !!"""


def get(api, path="/", **params):
    return api.download(path, **params).decode()


def text(markup):
    """With its spacing as it is."""
    return html.unescape(re.sub(r"<style>.*</style>|<[^>]*>", "", markup, flags=re.S))


def plain(markup):
    """As it reads, with a space between any two cells."""
    return " ".join(text(re.sub(r"</(t[dh]|d[td]|h\d|p)>", " ", markup)).split())


def shown(markup):
    """As it reads while the explanations are folded away."""
    return plain(re.sub(r'<details class="explain">.*?</details>', "", markup, flags=re.S))


def cards(markup):
    """The markup of each card, by its title."""
    found = re.findall(r"<section.*?</section>", markup, re.S)
    titles = (re.search("<h2.*?</h2>", card, re.S) for card in found)
    return {plain(title[0]): card for title, card in zip(titles, found, strict=True) if title}


def tiles(markup):
    """Each tile's text by its title, in order. The first is the advice."""
    found = re.findall(r'<h[23]>([^<]*)</h[23]>\s*(<p class="figure.*?)\n *</div>', markup, re.S)
    return {title: plain(body) for title, body in found}


def rows(markup):
    """The cells of each row in the body of a table."""
    body = re.search("<tbody>.*?</tbody>", markup, re.S)[0]
    found = re.findall("<tr>.*?</tr>", body, re.S)
    return [list(map(plain, re.findall("<t[dh].*?</t[dh]>", row, re.S))) for row in found]


def commands(markup):
    return list(map(text, re.findall("<pre.*?</pre>", markup, re.S)))


def steps(markup):
    """The markup of each step, by its title."""
    found = re.findall("<li>.*?</li>", cards(markup)["What to do next"], re.S)
    return {plain(re.search("<h3>.*</h3>", step)[0]): step for step in found}


def cases(markup):
    """The markup of each entry of the review list."""
    found = re.search('<ol class="cases">.*</ol>', markup, re.S)
    return re.findall("<li>.*?</li>", found[0], re.S) if found else []


def address(markup, words):
    """Where the link that starts with these words leads."""
    return html.unescape(re.search(rf'href="([^"]*)"[^>]*>\s*{words}', markup)[1])
