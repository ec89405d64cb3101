"""An annotator at the labelling page, without a browser."""

import html
import re

from annotation.models import Item
from tests.support.samples import answer_form

LABEL = "/p/desk/label/"
HTMX = {"HX-Request": "true"}


def words(page):
    """What a page says, without its markup."""
    return " ".join(html.unescape(re.sub("<[^>]+>", " ", page)).split())


class Annotator:
    def __init__(self, client):
        self.client, self.user, self.page = client, client.user, ""

    def open(self, path="", **query):
        self.page = self.client.get(LABEL + path, query).text
        return self

    @property
    def item(self):
        """The id of the item on screen, or None."""
        found = re.search(r'data-item="(\d+)"', self.page)
        return found and Item.objects.get(pk=found[1]).key

    @property
    def says(self):
        return words(self.page)

    @property
    def checked(self):
        return re.findall(r'name="level-\d+" value="(\w+)"[^>]* checked', self.page)

    def form(self, *levels, reason="", **more):
        return answer_form(self.page, *levels, reason=reason) | {x.replace("_", "-"): y for x, y in more.items()}

    def send(self, form):
        response = self.client.post(LABEL, form, headers=HTMX)
        self.page = response.text if response.status_code == 200 else self.page
        return response

    def answer(self, *levels, **more):
        assert self.send(self.form(*levels, **more)).status_code == 200
        return self

    def draft(self, form):
        return self.client.post(f"{LABEL}draft/", form, headers=HTMX).status_code

    def finish(self, levels=(2, 1), **more):
        """Answer all that comes, with these levels or those that a function gives for each id. Return the ids."""
        seen = []
        self.open()
        while item := self.item:
            seen.append(item)
            self.answer(*(levels(item) if callable(levels) else levels), **more)
        return seen
