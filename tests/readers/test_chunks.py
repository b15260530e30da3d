import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalkit as ek
from evalkit.readers.chunks import best_sentence, rank


def test_chunks_are_filled_with_whole_sentences():
    text = 'One two. It is 2.5 pounds! "Three four?" Five.'
    assert ek.segment(text) == [text]
    assert ek.segment(text, max_tokens=5) == [
        "One two.",
        "It is 2.5 pounds!",
        '"Three four?" Five.',
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_paragraphs_never_share_a_chunk(newline):
    text = "\ufeffOne.\nTwo.\n \n\nThree.\n".replace("\n", newline)
    assert ek.segment(text, "paragraph") == ["One.\nTwo.", "Three."]


def test_a_sentence_too_long_for_any_chunk_is_cut_between_words():
    assert ek.segment("a b c d e", max_tokens=2) == ["a b", "c d", "e"]
    assert ek.segment("九時に開く。日曜は休み。", max_tokens=6) == ["九時に開く。", "日曜は休み。"]


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.text('ab .?"\n\t'), st.sampled_from(["sentence", "paragraph"]), st.integers(1, 6))
def test_no_word_is_lost_and_no_chunk_is_blank_or_too_long(text, method, limit):
    chunks = ek.segment(text, method, limit)
    assert " ".join(chunks).split() == text.split()
    assert all(1 <= len(chunk.split()) <= limit for chunk in chunks)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((b"text",), "document's text"),
        (("text", "word"), "sentence, paragraph"),
        (("text", "sentence", 0), "at least 1"),
        (("text", "sentence", 1.5), "whole number"),
    ],
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ek.segment(*arguments)


def test_a_rare_word_outweighs_a_common_one_and_ties_keep_their_order():
    chunks = ["Nothing here.", "Library hours.", "Library rooms.", "Late FEES."]
    assert rank(chunks, "What is the library fee?") == [3, 1, 2, 0]
    assert best_sentence(" ".join(chunks), "rooms") == "Library rooms."
