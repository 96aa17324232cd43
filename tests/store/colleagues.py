"""Several writers on the same pages, and forms as a browser would send them."""

from dataclasses import replace
from html.parser import HTMLParser

from knowledge.actions.knowledge import edit_page, revise_topic
from knowledge.actions.notes import edit_note
from knowledge.models import Page


def body_of(page):
    return Page.objects.get(id=page.id).body.strip()


def paragraphs(*texts):
    return "\n\n".join(texts)


def colleague(lab, user="mika"):
    return replace(lab.person, user=user)


def other_assistant(lab, client="other-client"):
    return replace(lab.assistant, client=client)


def rewrite(actor, page, change):
    """`change` makes the new body of the stored one. Returns the outcome."""
    page, body = Page.objects.get(id=page.id), change(body_of(page))
    if page.kind == "note":
        return edit_note(actor, page.id, body=body).outcome
    if actor.is_person:
        return edit_page(actor, str(page.id), title=page.title, body=body, expected_version=page.version).outcome
    return revise_topic(actor, str(page.id), body).outcome


def swap(actor, page, old, new):
    assert old in body_of(page)
    return rewrite(actor, page, lambda body: body.replace(old, new))


def append(actor, page, text):
    return rewrite(actor, page, lambda body: paragraphs(body, text))


class Form(HTMLParser):
    """The form of a screen that has the field `having`, with the values that it was shown with."""

    def __init__(self, browser, response, having):
        super().__init__()
        self.browser, self.response, self._forms, self._area = browser, response, [], None
        self.feed(response.text)
        self.action, self.values = next(form for form in self._forms if having in form[1])

    def handle_starttag(self, tag, attrs):
        given = dict(attrs)
        if tag == "form":
            self._forms.append((given.get("action") or self.response.wsgi_request.get_full_path(), {}))
        elif tag == "textarea" and "name" in given:
            self._area = given["name"]
            self._forms[-1][1][self._area] = ""
        elif tag == "input" and "name" in given and self._forms:
            is_sent = given.get("type") not in ("checkbox", "radio", "submit") or "checked" in given
            self._forms[-1][1].update({given["name"]: given.get("value") or ""} if is_sent else {})

    def handle_data(self, data):
        if self._area:
            self._forms[-1][1][self._area] += data.removeprefix("\n")

    def handle_endtag(self, tag):
        self._area = None

    def send(self, **typed):
        values = {name: str(text).replace("\n", "\r\n") for name, text in (self.values | typed).items()}
        return self.browser.post(self.action, values, follow=True)


def opened(browser, address, having):
    return Form(browser, browser.get(address), having)
