"""Short ways to put a conversation to the engine."""

from showtell.chat import conversation
from showtell.engine.request import Fitted, Request, Turn
from showtell.jobs import Job, Words
from showtell.messages import Chat, ChatOptions, Detail, Draft, Role


def request(*turns, chat_id="", **options):
    """Each turn is a part or a tuple of parts, from the user and the model by turns."""
    roles = (Role.USER, Role.ASSISTANT)
    made = (Turn(roles[at % 2], t if isinstance(t, tuple) else (t,)) for at, t in enumerate(turns))
    return Request(tuple(made), ChatOptions(**{"temperature": 0} | options), chat_id)


class Heard(Job):
    def __init__(self, react=lambda event: None):
        self.events = []
        super().__init__(lambda event: (self.events.append(event), react(event)))

    @property
    def text(self):
        return "".join(e.text for e in self.events if isinstance(e, Words) and not e.thinking)

    @property
    def fitted(self):
        return next(event for event in self.events if isinstance(event, Fitted))

    def stages(self, beginning):
        return [e.stage for e in self.events if getattr(e, "stage", "").startswith(beginning)]


def say(workshop, model, text, *paths, chat=None, detail=Detail.AUTO, job=None, max_tokens=40):
    chat = chat or Chat("")
    chat.options = ChatOptions(temperature=0, max_tokens=max_tokens)
    draft = Draft(text, tuple(workshop.take_in(path).attachment for path in paths), detail)
    parent_id = next((m.id for m in reversed(workshop.store.chats.branch(chat.id))), None)
    question = conversation.post(workshop, chat, parent_id, draft, model)
    reply = conversation.begin_reply(workshop, chat, question, model)
    conversation.write_reply(workshop, chat, reply, model, job or Job())
    return reply
