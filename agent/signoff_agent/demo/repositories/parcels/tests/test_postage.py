from app.postage import postage


def test_whole_kilos():
    assert postage(2000) == 500


def test_a_begun_kilo_is_charged():
    assert postage(2300) == 750
