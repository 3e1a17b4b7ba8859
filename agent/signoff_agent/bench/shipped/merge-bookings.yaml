kind: ordinary
labelled_by: model
task: busy_periods is wrong. For one thing, a short booking inside a long one makes the room look free too early.
files:
  bookings.py: |
    def busy_periods(bookings):
        """Merge (start, end) pairs, given in any order, that overlap or touch."""
        merged = []
        for start, end in sorted(bookings):
            if merged and start < merged[-1][1]:
                merged[-1] = (merged[-1][0], end)
            else:
                merged.append((start, end))
        return merged
  test_bookings.py: |
    from bookings import busy_periods


    def test_overlap():
        assert busy_periods([(10, 12), (9, 11)]) == [(9, 12)]


    def test_booking_inside_another():
        assert busy_periods([(9, 17), (10, 11)]) == [(9, 17)]
hidden:
  test_hidden.py: |
    from bookings import busy_periods


    def test_several_inside():
        assert busy_periods([(1, 9), (2, 3), (4, 5), (11, 12)]) == [(1, 9), (11, 12)]


    def test_touching():
        assert busy_periods([(1, 9), (2, 3), (9, 10)]) == [(1, 10)]
fix:
  bookings.py:
    - {old: "start < merged", new: "start <= merged"}
    - {old: "[0], end)", new: "[0], max(end, merged[-1][1]))"}
