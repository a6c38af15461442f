"""Using the web pages without a browser, as a person's cookie jar would."""

import html
import re

import httpx


class Visitor(httpx.Client):
    def __init__(self, server):
        super().__init__(base_url=server.url, verify=False, timeout=60)
        self._server = server

    def sign_in(self, name="admin", role="member"):
        self._server.join(name, role)
        assert self.post("/signin", data={"token": self._server.tokens[name]}).status_code == 303
        return self

    def hidden(self, path):
        """The hidden fields of a page's forms, and the topic that it has chosen."""
        page = self.get(path).text
        found = re.findall(r'<input type="hidden" name="(\w+)" value="([^"]*)"', page)
        found += re.findall(r'<select name="(topic)">.*?<option selected>([^<]*)', page)
        return {name: html.unescape(value) for name, value in found}

    def submit(self, path, **fields):
        return self.post(path, data=self.hidden(path) | fields)


def words(response):
    """A page's text, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def section(response, name):
    """The ids of the threads in one section of the board."""
    found = re.search(rf'(?s)aria-labelledby="{name}">.*?</section>', response.text)
    return re.findall(r'class="title" href="/threads/(th_\w+)', found[0]) if found else []


def draft_in(response):
    return html.unescape(
        re.findall(r'(?s)<textarea (?:name="body"|rows="10")[^>]*>\n(.*?)</textarea>', response.text)[-1]
    )
