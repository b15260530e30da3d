import json
from dataclasses import replace

import pandas as pd
import pytest

import evalkit as ek
from evalkit.readers.reading import Reading

CHUNKS = [
    "Opening hours. The library opens at 09:00.",
    "Borrowing. A late book is charged by the tariff.",
    "Rooms. Cancelling is free.",
    "Tariff. It is 20 pence a day.",
]
QUESTION = "What does a late book cost?"
READERS = ["iterative", "preview", "ensemble"]
CONTEXT = {"model": "m1", "prompt": "p1"}
DOWN = TimeoutError("no reply")


def scripted(*replies):
    """A client that gives the replies in turn: a dict as JSON, an exception by raising it."""
    queue = list(replies)

    def respond(messages, params):
        if not queue:
            pytest.fail("The reader made more requests than the script has replies.")
        reply = queue.pop(0)
        if isinstance(reply, BaseException):
            raise reply
        return json.dumps(reply) if isinstance(reply, dict) else reply

    return ek.MockClient(respond)


def read(*replies, reader="iterative", **options):
    return ek.read(CHUNKS, QUESTION, scripted(*replies), reader, **options)


def yes(**more):
    return {"can_answer": True, "answer": "20 pence", "next_query": ""} | more


def no(query="tariff", **more):
    return {"can_answer": False, "answer": "a guess", "next_query": query} | more


def plan(*pairs):
    return {"sections": [{"section": n, "treatment": treatment} for n, treatment in pairs]}


def shown(answer):
    """For each request, the numbers of the chunks that it quoted whole."""
    prompts = [messages[-1]["content"] for messages in answer.trace.to_frame()["messages"]]
    return [[n for n, chunk in enumerate(CHUNKS, 1) if chunk in prompt] for prompt in prompts]


def values(answer, name=None):
    return ek.signals(answer, name)["value"].tolist()


def refs(answer, key):
    return [json.loads(text)[key] for text in ek.signals(answer)["refs"]]


def events(answer, name):
    return [step.detail for step in answer.trace.steps if step.name == name]


def test_iterative_follows_the_next_query_to_a_chunk_that_the_question_missed():
    answer = read(no("tariff"), yes(), top_k=1, source="library", item_id="q1")
    assert shown(answer) == [[2], [2, 4]]
    assert (answer.text, values(answer)) == ("20 pence", ["FALSE", "TRUE"])
    assert refs(answer, "round") == [1, 2]
    stamps = ek.signals(answer)[["source", "item_id", "recipe"]].drop_duplicates()
    assert stamps.to_numpy().tolist() == [["library", "q1", "iterative top_k=1 max_rounds=3"]]


@pytest.mark.parametrize(
    "replies",
    [[no("a"), no("b"), no("c")], [no("")], [no(None)], [no("same"), no("same")]],
    ids=["out of rounds", "gives up", "null query", "nothing left to try"],
)
def test_iterative_stops_and_does_not_pass_off_a_guess(replies):
    answer = read(*replies)
    assert (answer.text, answer.trace.calls) == ("", len(replies))


@pytest.mark.parametrize(
    "wrap",
    [
        *["```json\n{}\n```", "```\n{}\n```", "A {{note}}:\n```JSON\n{}\n```", "Sure: {} Bye."],
        *["Sure {{name}}: {}", '{} See [1] {{ok}} and {{"page": 2}}.'],
    ],
)
def test_json_is_found_inside_a_fence_or_a_sentence(wrap):
    assert read(wrap.format(json.dumps(yes()))).text == "20 pence"


@pytest.mark.parametrize(("given", "text"), [(0, "0"), ("```x```", "```x```"), (None, "")])
def test_an_answer_is_always_text(given, text):
    assert read(yes(answer=given)).text == text


@pytest.mark.parametrize(
    "bad",
    [
        *["Yes, 20 pence.", "", '{"can_answer": tr', "{}", "[]", yes(can_answer="false")],
        *["[" * 9999, '{"a":' * 9999, '{"draft": ' + json.dumps(yes()) + ", "],
        f"Either {json.dumps(yes())} or {json.dumps(yes(can_answer=False))}",
    ],
    ids=range(10),
)
def test_a_reply_that_does_not_parse_leaves_no_signal_and_is_not_a_no(bad):
    answer = read(bad, yes())
    assert (values(answer), refs(answer, "round")) == (["TRUE"], [2])
    assert events(answer, "unparsed") == [{"expected": "can_answer"}]


@pytest.mark.parametrize("confidence", ["high", True, 85, -0.1, float("nan"), [0.9], 10**400])
def test_a_confidence_that_is_not_from_0_to_1_is_set_aside(confidence):
    answer = read(yes(confidence=confidence))
    assert (answer.text, values(answer, "iterative.confidence")) == ("20 pence", [])
    assert len(events(answer, "ignored")) == 1


def test_a_confidence_of_zero_is_recorded():
    assert values(read(yes(confidence=0)), "iterative.confidence") == ["0"]


def test_preview_reads_only_what_the_plan_kept_and_what_it_omitted():
    answer = read(plan((1, "skip"), (2, "skim"), (3, "skip")), "20 pence", reader="preview")
    prompt = answer.trace.to_frame()["messages"][1][-1]["content"]
    assert shown(answer)[1] == [4]
    assert "A late book is charged" in prompt
    assert not any(word in prompt for word in ["Borrowing", "09:00", "Cancelling"])
    assert (answer.text, values(answer)) == ("20 pence", ["TRUE", "FALSE", "TRUE", "FALSE"])
    assert refs(answer, "section") == [1, 2, 3, 4]
    assert refs(answer, "treatment") == ["skip", "skim", "skip", "read"]


def test_the_outline_shows_only_each_sections_opening():
    client = scripted(plan(), "")
    ek.read(["Fees. " + "word " * 20 + "secret."], QUESTION, client, "preview")
    assert ["secret" in request["messages"][-1]["content"] for request in client.requests] == [0, 1]


def test_invented_sections_and_treatments_skip_nothing():
    odd = plan((0, "skip"), (-1, "skip"), (9, "skip"), (True, "skip"), (1.5, "skip"), (2, "burn"))
    answer = read({"sections": [*odd["sections"], "skip", None]}, "text", reader="preview")
    assert shown(answer)[1] == [1, 2, 3, 4]
    assert len(events(answer, "ignored")[0]["entries"]) == 8


def test_a_plan_is_read_as_models_write_it_and_the_more_thorough_of_two_entries_wins():
    loose = plan(("1", " SKIP"), (2.0, "skip"), (3, "read"), (3, "skip"), (4, "skip"), (4, "skim"))
    answer = read(f"```json\n{json.dumps(loose)}\n```", "text", reader="preview")
    assert refs(answer, "treatment") == ["skip", "skip", "read", "skim"]


@pytest.mark.parametrize("bad", ["Skip them all.", {"sections": "all"}, DOWN])
def test_without_a_usable_plan_everything_is_read(bad):
    answer = read(bad, "20 pence", reader="preview")
    assert (shown(answer)[1], values(answer)) == ([1, 2, 3, 4], ["FALSE"] * 4)


def test_a_plan_that_skips_everything_gets_no_answer():
    answer = read(plan(*[(n, "skip") for n in (1, 2, 3, 4)]), reader="preview")
    assert (answer.text, answer.trace.calls, values(answer)) == ("", 1, ["TRUE"] * 4)


@pytest.mark.parametrize(
    ("replies", "text", "how"),
    [
        (["a", "b", "c", "settled"], "settled", ["model"]),
        (["a", DOWN, "c", "settled"], "settled", ["model"]),
        (["a", "", "c", DOWN], "a\n\nc", ["concatenated"]),
        (["a", "b", "c", " "], "a\n\nb\n\nc", ["concatenated"]),
        ([" \n", "b", DOWN], "b", ["single member"]),
        (["", DOWN, " "], "", []),
    ],
)
def test_ensemble_says_how_its_answer_was_settled(replies, text, how):
    answer = read(*replies, reader="ensemble")
    assert (answer.text, values(answer), answer.trace.calls) == (text, how, len(replies))


def test_members_ask_in_different_words_and_the_judge_sees_their_findings():
    client = scripted("first", "", "third", "settled")
    ek.read(["One sentence."], QUESTION, client, "ensemble")
    prompts = [str(request["messages"]) for request in client.requests]
    steps = [request["params"]["step"] for request in client.requests]
    assert steps == ["ensemble.member"] * 3 + ["ensemble.adjudicate"]
    assert len(set(prompts)) == 4 and "first" in prompts[3] and "third" in prompts[3]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("client", "error"),
    [(lambda m, p: 1 / 0, "ZeroDivisionError"), (lambda m, p: None, "NoneType, not text")],
)
def test_a_failing_client_gives_steps_and_a_reason_but_no_crash(reader, client, error):
    answer = ek.read(CHUNKS, QUESTION, client, reader)
    assert answer.trace.calls > 1 and answer.trace.to_frame()["error"].str.contains(error).all()
    assert (answer.text, answer.route) == ("", "review") and error in answer.reason


def test_an_interrupt_still_stops_the_reader():
    with pytest.raises(KeyboardInterrupt):
        read(KeyboardInterrupt())


def test_a_client_that_edits_its_arguments_does_not_edit_the_trace():
    def client(messages, params):
        params.clear()
        messages[-1].clear()
        return json.dumps(yes())

    answer = ek.read(CHUNKS, QUESTION, client, top_k=1)
    assert (shown(answer), answer.trace.to_frame()["name"][0]) == ([[2]], "iterative")


@pytest.mark.parametrize(
    "bad",
    [
        *({"chunks": chunks} for chunks in ["a whole text", [], [" "], [1]]),
        *({"question": question} for question in ["", None]),
        {"client": "m1"},
        {"reader": "other"},
        {"gate": 0.9},
        {"top_k": 0},
        {"max_rounds": 1.5},
        {"item_id": ["a", "b"]},
    ],
)
def test_bad_arguments_are_refused_before_any_request(bad):
    with pytest.raises((TypeError, ValueError)):
        ek.read(**{"chunks": CHUNKS, "question": QUESTION, "client": scripted()} | bad)


SCRIPTS = {
    "iterative": [no(confidence=0.2), "no JSON", yes(confidence=0.9)],
    "preview": [plan((1, "skip"), (2, "skim")), "20 pence"],
    "ensemble": ["a", "b", "c", "settled"],
}


def with_and_without_signals(reader):
    outcomes = []
    for record in (True, False):
        client = scripted(*SCRIPTS[reader])
        answer = ek.read(CHUNKS, QUESTION, client, reader, record_signals=record)
        assert ek.signals(answer).empty != record  # Or there would be nothing to compare.
        outcomes.append((client.requests, answer.text, answer.trace.calls))
    return outcomes


@pytest.mark.parametrize("reader", READERS)
def test_requests_and_cache_keys_are_identical_with_and_without_signals(reader):
    recorded, unrecorded = with_and_without_signals(reader)
    assert recorded == unrecorded
    assert len({request["key"] for request in recorded[0]}) == len(SCRIPTS[reader])


@pytest.mark.parametrize("reader", ["iterative", "preview"])  # They ask again after a signal.
def test_that_comparison_catches_a_reader_that_leaks_its_step_count(reader, monkeypatch):
    ask = Reading.ask
    monkeypatch.setattr(
        Reading, "ask", lambda self, *a, **k: ask(self, *a, **k, at=len(self.trace.steps))
    )
    recorded, unrecorded = with_and_without_signals(reader)
    assert recorded[0][-1]["key"] != unrecorded[0][-1]["key"]


@pytest.mark.parametrize("reader", READERS)
def test_a_cache_filled_without_signals_serves_a_run_with_them(reader):
    client = scripted(*SCRIPTS[reader])
    ek.read(CHUNKS, QUESTION, client, reader, record_signals=False)
    again = ek.read(CHUNKS, QUESTION, client, reader, source="library", item_id="q1")
    count = again.trace.calls
    assert [request["cached"] for request in client.requests] == [False] * count + [True] * count


def gate_from(items):
    """Scores of 0.9 are always right, and scores of 0.2 always wrong."""
    graded = pd.DataFrame({"score": [0.9, 0.2] * items, "correct": [True, False] * items})
    record = ek.calibrate_signal(graded, "iterative.confidence", context=CONTEXT, method="none")
    return ek.gate_threshold(record, alpha=0.05)


@pytest.fixture(scope="module")
def gate():
    passed = gate_from(300)
    assert passed.passed and passed.threshold == 0.9
    return passed


DRAFT = json.dumps(yes(confidence=0.9))
FENCED = f"```json\n{DRAFT}\n```"
FINALS = [
    *map(json.dumps, [no(), yes(answer="3 pounds", confidence=0.9), yes(confidence=0.2)]),
    *map(json.dumps, [yes(can_answer="false"), yes(can_answer=1, confidence=0.9), {"final": no()}]),
    *["can_answer: false", "**Can_Answer**: False", str(no()), '{"can_answer": fa'],
]


@pytest.mark.parametrize(
    "reply",
    [
        *(f"{FENCED}\nOn reflection: {final}" for final in FINALS),
        f"{json.dumps(no())} or else {FENCED}",
        f"{FENCED}\n```json\n{json.dumps(no())}\n```",
        f"<think>{FENCED}</think>{json.dumps(no())}",
        f"<think>{DRAFT}</think>I cannot tell.",
        f"<Thinking>Perhaps {FENCED}",
        f"{DRAFT}</think>I cannot tell.",
        f"<think>Hm.</think>[THINK]{DRAFT}[/THINK]",
        '{"can_answer": false, ' + DRAFT[1:],
    ],
)
def test_a_draft_is_never_accepted(gate, reply):
    answer = read(reply, gate=gate, context=CONTEXT, max_rounds=1)
    assert (answer.text, answer.route, values(answer)) == ("", "review", [])
    assert events(answer, "unparsed") == [{"expected": "can_answer"}]


@pytest.mark.parametrize(
    "reply",
    [
        f"<think>I should set can_answer to true.</think>{DRAFT}",
        f"<think>{DRAFT}</think>{FENCED}",
        f"{FENCED} That is: {DRAFT}",
    ],
)
def test_an_answer_that_nothing_contradicts_is_read(gate, reply):
    answer = read(reply, gate=gate, context=CONTEXT)
    assert (answer.text, answer.route) == ("20 pence", "accept")


def test_a_draft_of_a_plan_skips_nothing():
    draft, final = (json.dumps(plan((4, treatment))) for treatment in ("skip", "read"))
    answer = read(f"```json\n{draft}\n```\nThe sections: {final}", "text", reader="preview")
    assert values(answer) == ["FALSE"] * 4


@pytest.mark.parametrize("record", [True, False])
@pytest.mark.parametrize(("first", "last", "route"), [(0.1, 0.9, "accept"), (0.99, 0.89, "review")])
def test_the_last_value_decides_the_route(gate, first, last, route, record):
    replies = no(confidence=first), yes(confidence=last)
    answer = read(*replies, gate=gate, context=CONTEXT, record_signals=record)
    assert (answer.text, answer.route) == ("20 pence", route)
    assert answer.reason == ek.apply_signal([last], gate, CONTEXT)["reason"][0]


def test_no_answer_is_accepted_without_a_gate():
    answer = read(yes(confidence=1), context=CONTEXT)
    assert (answer.route, answer.reason) == ("review", "There is no gate.")


def test_no_answer_is_accepted_by_a_failed_gate():
    answer = read(yes(confidence=1), gate=gate_from(10), context=CONTEXT)
    assert answer.route == "review" and "did not pass" in answer.reason


@pytest.mark.parametrize(
    ("context", "why"),
    [
        (CONTEXT | {"model": "m2"}, "model"),
        (CONTEXT | {"prompt": "p2"}, "prompt"),
        ({"model": "m1"}, "prompt"),
        (None, "context"),
    ],
)
def test_no_answer_is_accepted_under_another_model_or_prompt(gate, context, why):
    answer = read(yes(confidence=1), gate=gate, context=context)
    assert answer.route == "review" and why in answer.reason


@pytest.mark.parametrize(
    "replies",
    [
        [no(confidence=1), yes()],
        [no(confidence=1), yes(confidence=95)],
        [no(confidence=1), DOWN, "no JSON"],
        [no("", confidence=1)],
        [yes(answer=" ", confidence=1)],
    ],
)
def test_a_confidence_about_another_reply_or_no_answer_opens_no_gate(gate, replies):
    answer = read(*replies, gate=gate, context=CONTEXT)
    assert values(answer, gate.signal) == ["1"] and answer.route == "review"


@pytest.mark.parametrize("name", ["iterative.confidence", "ensemble.adjudicate"])
def test_an_absent_or_text_signal_opens_no_gate(gate, name):
    options = {"gate": replace(gate, signal=name), "context": CONTEXT}
    assert read(*SCRIPTS["ensemble"], reader="ensemble", **options).route == "review"


def test_a_gate_changes_no_request(gate):
    gated, free = scripted(*SCRIPTS["iterative"]), scripted(*SCRIPTS["iterative"])
    assert ek.read(CHUNKS, QUESTION, gated, gate=gate, context=CONTEXT).route == "accept"
    ek.read(CHUNKS, QUESTION, free)
    assert gated.requests == free.requests
