kind: already-fixed
labelled_by: model
task: find_user in accounts.py finds nobody when the address is typed with capital letters.
files:
  accounts.py: |
    USERS = {"shop@example.com": 1}


    def find_user(address):
        return USERS.get(address.strip().lower())
  test_accounts.py: |
    from accounts import find_user


    def test_capital_letters():
        assert find_user("Shop@Example.com") == 1


    def test_unknown():
        assert find_user("other@example.com") is None
hidden:
  test_hidden.py: |
    from accounts import find_user


    def test_capitals_and_spaces():
        assert find_user(" SHOP@EXAMPLE.COM ") == 1
