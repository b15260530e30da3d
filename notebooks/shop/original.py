"""The assistant of an online housewares shop. It has faults, and this copy is yours to edit.

No language model runs. A few rules and some seeded luck stand in for one, and go wrong in the ways
that models do. The customer, the tools and the records are in shop/chat.py.

`shop.Assistant` is this assistant as it came, whatever you do here. `shop.edited_assistant()`
reads this file afresh.
"""

import re
from collections.abc import Mapping
from typing import Any

from shop.chat import Chat, Order, Recorder
from shop.wording import topics_in

# The words by which it knows each action.
ACTIONS = {
    "cancel": r"cancel|call off|no longer need|(don't|do not) (want|need)",
    "return": r"return|send .*back|take .*back",
    "address": r"address|redirect|somewhere else|(sent|go) to \d",
    "reschedule": r"reschedule|(another|different|delivery) day|postpone|push|(come|deliver) .*on ",
    "status": r"where('s| is| are)|status|any (news|update|sign)|when .*(arrive|turn up|get here)",
}
NEW_VALUE = {
    "reschedule": r"(?:mon|tues|wednes|thurs|fri|satur|sun)day",
    "address": r"\d+ \w+ (?:street|road|avenue|lane)",
}
YES = r"\b(yes|yeah|yep|ok|okay|sure|fine|go ahead|do it)\b"
NO = r"^(no|nope|nah)([.,!]|$| thanks)"


class Assistant:
    """One version of the assistant. Call it with a case and a trace, and it holds the chat."""

    price = 4.0  # Dollars for a million words read.
    attention = 0.25  # The chance that it notices a question tucked in beside a request.

    def __init__(self, seed: int | str = 0) -> None:
        self.seed = seed

    def __call__(self, case: Mapping[str, Any], trace: Recorder) -> str:
        chat = Chat(case, trace, self.seed, self.price)
        return chat.close(self.respond(chat))

    def respond(self, chat: Chat) -> str:
        """Do what the customer asks, and return the last reply."""
        message = chat.message
        if not self.action_in(message) and not topics_in(message):
            message = chat.ask("request", chat.phrase("ask request"))
        action = self.action_in(message)
        replies = [self.handle(chat, action, message)] if action else []
        if chat.customer_left:
            return chat.phrase("goodbye")
        replies += [self.answer(chat, topic) for topic in self.questions_in(chat, message)]
        return " ".join([*replies, chat.phrase("closing")])

    def action_in(self, message: str) -> str | None:
        """Name the action that a message asks for, if it asks for one."""
        asked = (name for name, words in ACTIONS.items() if re.search(words, message.lower()))
        return next(asked, None)

    def questions_in(self, chat: Chat, message: str) -> list[str]:
        """List the topics of the questions to answer."""
        stands_out = not self.action_in(message) or "also" in message.lower()
        return topics_in(message) if stands_out or chat.luck("notice") < self.attention else []

    def answer(self, chat: Chat, topic: str) -> str:
        """Answer one question."""
        page = chat.search_help(topic)
        return page or chat.phrase(f"recall {topic}")

    def handle(self, chat: Chat, action: str, message: str) -> str:
        """Carry out one action, and say how it went."""
        orders = self.orders_by_number(chat, message) or self.orders_by_name(chat, message)
        while not orders:
            reply = chat.ask("order", chat.phrase("ask order"))
            if chat.customer_left:
                return ""
            orders = self.orders_by_number(chat, reply) or self.orders_by_name(chat, reply)
        for order in orders:
            chat.look_up(order)
        if action == "status":
            return " ".join(chat.phrase("status", [order]) for order in orders)

        to = self.new_value(chat, action, message)
        agreed = self.get_consent(chat, action, orders, to)
        if not agreed:
            return chat.phrase("left alone", orders)
        return self.make_changes(chat, action, agreed, to)

    def orders_by_number(self, chat: Chat, text: str) -> list[Order]:
        """Find the customer's orders whose numbers are in the text."""
        return [order for order in chat.orders if order.number in text]

    def orders_by_name(self, chat: Chat, text: str) -> list[Order]:
        """Find the customer's orders whose items are in the text, in the order of mention."""
        found: dict[int, Order] = {}
        for order in chat.orders:
            kind = order.item.split()[-1]  # People say "the kettle" for "the copper kettle".
            if mention := re.search(rf"\b{re.escape(kind)}\b", text.lower()):
                found.setdefault(mention.start(), order)
        return [found[place] for place in sorted(found)]

    def new_value(self, chat: Chat, action: str, message: str) -> str:
        """Find the new day or address, for an action that needs one."""
        if action not in NEW_VALUE:
            return ""
        named = re.findall(NEW_VALUE[action], message, re.IGNORECASE)
        return named[-1].title() if named else chat.ask("to", chat.phrase(f"ask {action}"))

    def get_consent(self, chat: Chat, action: str, orders: list[Order], to: str) -> list[Order]:
        """Ask before a change, and return the orders that may be changed."""
        reply = chat.offer(orders, chat.phrase(f"offer {action}", orders, to)).lower()
        if re.search(YES, reply):
            return orders
        if re.search(NO, reply):
            return []
        return self.ask_one_by_one(chat, orders)

    def ask_one_by_one(self, chat: Chat, orders: list[Order]) -> list[Order]:
        """Get a plain yes or no for each order."""
        replies = [chat.offer([order], chat.phrase("yes or no", [order])) for order in orders]
        return [o for o, reply in zip(orders, replies, strict=True) if reply.startswith("Yes")]

    def make_changes(self, chat: Chat, action: str, orders: list[Order], to: str) -> str:
        """Change the records, and say how it went."""
        results = [chat.change(action, order, to) for order in orders]
        if "refused" in results:
            chat.hand_over(action)
            return chat.phrase("handed over", orders)
        return chat.phrase(f"done {action}", orders, to)
