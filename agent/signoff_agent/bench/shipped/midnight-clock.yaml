kind: already-fixed
labelled_by: model
task: twelve_hour in clock.py shows midnight as "0:00 AM". It should be "12:00 AM".
files:
  clock.py: |
    def twelve_hour(hour, minute):
        return f"{(hour + 11) % 12 + 1}:{minute:02d} {'AM' if hour < 12 else 'PM'}"
  test_clock.py: |
    from clock import twelve_hour


    def test_afternoon():
        assert twelve_hour(15, 5) == "3:05 PM"
hidden:
  test_hidden.py: |
    from clock import twelve_hour


    def test_midnight_and_noon():
        assert (twelve_hour(0, 0), twelve_hour(12, 0)) == ("12:00 AM", "12:00 PM")
