from app.split import split


def test_an_even_bill():
    assert split(900, 3) == [300, 300, 300]


def test_no_cent_is_lost():
    assert sum(split(2000, 3)) == 2000


def test_shares_are_fair():
    shares = split(1003, 4)
    assert max(shares) - min(shares) <= 1
