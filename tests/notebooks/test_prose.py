import pytest

from scripts.claims import check


@pytest.mark.parametrize(
    ("markdown", "problem"),
    [
        ("B scores 75%.", "tied to no code"),
        ("B wins three cases.", "tied to no code"),
        ("It is 0.05 or so.", "tied to no code"),
        ("a 20-point gain", "tied to no code"),
        ("B scores 76%<!--= rate -->.", "the prose says 76"),
        ("B scores 75.0%<!--= rate -->.", "the prose says 75.0"),
        ("It is -75<!--= rate -->.", "the prose says -75"),
        ("B wins two<!--= wins --> cases.", "the prose says two"),
        ("B wins many<!--= wins --> cases.", "follows no number"),
        ("B loses.<!--holds: wins < 1 -->", "is false"),
    ],
)
def test_an_untied_or_untrue_claim_is_reported(markdown, problem):
    (found,) = check(markdown, {"rate": 75.2, "wins": 3})
    assert problem in found


def test_a_claim_cannot_be_tied_to_a_typed_number():
    with pytest.raises(ValueError, match="nothing that the lesson computed"):
        list(check("B scores 75<!--= 75 -->.", {}))
