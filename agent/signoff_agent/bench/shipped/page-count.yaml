kind: ordinary
labelled_by: model
task: The last page of search results is missing when it is not full.
files:
  paging.py: |
    def page_count(items, per_page):
        """How many pages hold `items`. No items make no pages."""
        return items // per_page
  test_paging.py: |
    from paging import page_count


    def test_partly_filled_last_page():
        assert page_count(25, 10) == 3
hidden:
  test_hidden.py: |
    from paging import page_count


    def test_full_pages_get_no_extra_one():
        assert page_count(30, 10) == 3


    def test_edges():
        assert [page_count(n, 10) for n in (0, 1, 10, 11)] == [0, 1, 1, 2]
fix:
  paging.py: {old: "items // per_page", new: "(items + per_page - 1) // per_page"}
