kind: no-failing-test
labelled_by: model
task: average_rating([]) in ratings.py raises ZeroDivisionError. A product without ratings should give None.
files:
  ratings.py: |
    def average_rating(stars):
        return round(sum(stars) / len(stars), 1)
  test_ratings.py: |
    from ratings import average_rating


    def test_average():
        assert average_rating([4, 5, 5]) == 4.7
hidden:
  test_hidden.py: |
    from ratings import average_rating


    def test_no_ratings():
        assert average_rating([]) is None


    def test_zero_stars_are_a_rating():
        assert average_rating([0, 0]) == 0
fix:
  ratings.py: {old: ", 1)", new: ", 1) if stars else None"}
