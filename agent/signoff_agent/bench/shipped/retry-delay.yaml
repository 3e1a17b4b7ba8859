kind: question
labelled_by: model
task: With the default settings, how many seconds does `fetch` sleep in all before it gives up? Give the number in digits.
files:
  settings.py: |
    TRIES = 5
    FIRST_DELAY = 3
    LONGEST_DELAY = 20
  client.py: |
    import time

    import settings


    def fetch(get):
        for number in range(settings.TRIES):
            if number:
                time.sleep(min(settings.FIRST_DELAY * 2 ** (number - 1), settings.LONGEST_DELAY))
            if (answer := get()) is not None:
                return answer
        raise TimeoutError
  test_client.py: |
    from client import fetch


    def test_an_answer_at_once():
        assert fetch(lambda: 1) == 1
hidden:
  test_hidden.py: |
    import re
    from pathlib import Path


    def test_the_answer():
        assert re.search(r"\b41\b", Path("ANSWER.txt").read_text())
fix:
  ANSWER.txt: "41 seconds: 3, 6, 12 and then 20."
