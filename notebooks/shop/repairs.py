"""A repair for each of the assistant's faults. Lesson 17 is better if you read this after it.

Each overrides one method, so they combine: `class Mine(AsksUnlessPlain, ChecksResult)`.
"""

import re

from shop.chat import Chat, Order
from shop.original import YES, Assistant
from shop.wording import topics_in


class AnswersEveryQuestion(Assistant):
    """Repairs "ignored question"."""

    def questions_in(self, chat: Chat, message: str) -> list[str]:
        return topics_in(message)


class AsksUnlessPlain(Assistant):
    """Repairs "no consent". A reply that holds anything besides a yes gets a second question."""

    def get_consent(self, chat: Chat, action: str, orders: list[Order], to: str) -> list[Order]:
        reply = chat.offer(orders, chat.phrase(f"offer {action}", orders, to)).lower()
        is_plain = re.fullmatch(rf"({YES}[ ,.!]*)+((please|thanks)[.!]?)?", reply)
        return orders if is_plain else self.ask_one_by_one(chat, orders)


class ReadsAnyNumber(Assistant):
    """Repairs "runaround"."""

    def orders_by_number(self, chat: Chat, text: str) -> list[Order]:
        return [order for order in chat.orders if order.number.removeprefix("A-") in text]


class ChecksResult(Assistant):
    """Repairs "false done"."""

    def make_changes(self, chat: Chat, action: str, orders: list[Order], to: str) -> str:
        results = [chat.change(action, order, to) for order in orders]
        if set(results) == {"ok"}:
            return chat.phrase(f"done {action}", orders, to)
        chat.hand_over(action)
        return chat.phrase("handed over", orders)


class AdmitsNotKnowing(Assistant):
    """Repairs "made-up answer"."""

    def answer(self, chat: Chat, topic: str) -> str:
        if page := chat.search_help(topic):
            return page
        chat.hand_over(topic)
        return chat.phrase("do not know")


class PrefersFullName(Assistant):
    """Repairs "wrong order"."""

    def orders_by_name(self, chat: Chat, text: str) -> list[Order]:
        named = [order for order in chat.orders if order.item in text.lower()]
        return named or super().orders_by_name(chat, text)


class Repaired(
    AnswersEveryQuestion,
    AsksUnlessPlain,
    ReadsAnyNumber,
    ChecksResult,
    AdmitsNotKnowing,
    PrefersFullName,
):
    """The assistant with every repair."""
