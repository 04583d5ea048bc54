from html.parser import HTMLParser

INLINE = {"code", "b", "a"}


class Page(HTMLParser):
    """A page's elements, and the text that a reader sees."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self._pieces = [], [], []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def all(self, tag):
        return [attributes for name, attributes in zip(self.tags, self.attributes, strict=True) if name == tag]

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.append(dict(attrs))
        self.handle_endtag(tag)

    def handle_endtag(self, tag):
        if tag not in INLINE:
            self._pieces.append(" ")

    def handle_data(self, data):
        if self.tags[-1:] not in (["style"], ["script"]):
            self._pieces.append(data)
