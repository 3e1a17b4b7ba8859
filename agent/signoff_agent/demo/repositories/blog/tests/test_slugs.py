from app.slugs import slug


def test_words_are_joined():
    assert slug("Hello World") == "hello-world"


def test_punctuation_is_dropped():
    assert slug("Ready, set... go!") == "ready-set-go"
