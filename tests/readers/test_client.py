import pytest

import evalkit as ek

HELLO = [{"role": "user", "content": "Hello"}]


def test_only_the_very_same_request_is_answered_from_the_cache():
    replies = iter("abc")
    client = ek.MockClient(lambda messages, params: next(replies))
    assert client(HELLO, {"step": "s", "n": 1}) == client(HELLO, {"n": 1, "step": "s"}) == "a"
    assert client(HELLO, {"step": "s", "n": 2}) == "b"
    assert client(HELLO * 2, {"step": "s", "n": 1}) == "c"
    assert [request["cached"] for request in client.requests] == [False, True, False, False]
    assert len({request["key"] for request in client.requests}) == 3


def test_a_failure_is_kept_as_a_request_but_not_cached():
    replies = iter([None, "fine"])
    client = ek.MockClient(lambda messages, params: next(replies))
    with pytest.raises(TypeError, match="NoneType, not text"):
        client(HELLO, {})
    assert client(HELLO, {}) == "fine"
    assert len(client.requests) == 2


def test_the_function_cannot_alter_the_request():
    client = ek.MockClient(lambda messages, params: messages[0].pop("content"))
    client(HELLO, {})
    assert client.requests[0]["messages"] == HELLO == [{"role": "user", "content": "Hello"}]


def test_a_reply_in_place_of_a_function_is_refused():
    with pytest.raises(TypeError, match="needs a function"):
        ek.MockClient("Yes")
