kind: flaky-test
labelled_by: model
task: Temperatures in Fahrenheit are wrong. test_probe_answers is known to fail now and then, and is not the problem.
files:
  weather.py: |
    def fahrenheit(celsius):
        return celsius * 9 / 5 - 32
  test_weather.py: |
    from weather import fahrenheit


    def test_boiling():
        assert fahrenheit(100) == 212
  test_probe.py: |
    import random


    def test_probe_answers():
        latency_ms = random.uniform(0, 130)  # stands in for a real sensor
        assert latency_ms < 100
judge: [python -m pytest test_weather.py test_hidden.py]
hidden:
  test_hidden.py: |
    from weather import fahrenheit


    def test_scale():
        assert [fahrenheit(degrees) for degrees in (-40, 0, 25)] == [-40, 32, 77]
fix:
  weather.py: {old: "- 32", new: "+ 32"}
