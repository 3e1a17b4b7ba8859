kind: ordinary
labelled_by: model
task: The calendar gives February 2100 a 29th day.
files:
  calendar_rules.py: |
    def is_leap(year):
        """By the Gregorian calendar."""
        return year % 4 == 0


    def days_in_february(year):
        return 29 if is_leap(year) else 28
  test_calendar_rules.py: |
    from calendar_rules import days_in_february


    def test_ordinary_years():
        assert days_in_february(2023) == 28
        assert days_in_february(2024) == 29


    def test_century():
        assert days_in_february(2100) == 28
hidden:
  test_hidden.py: |
    import calendar

    from calendar_rules import is_leap


    def test_every_year():
        assert all(is_leap(year) == calendar.isleap(year) for year in range(1800, 2500))
fix:
  calendar_rules.py: {old: "year % 4 == 0", new: "year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)"}
