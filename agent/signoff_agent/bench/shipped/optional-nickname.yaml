kind: types
labelled_by: model
task: The type check fails on greet.py. A user without a nickname should be greeted as "Hello, THERE".
files:
  signoff.yaml: |
    required_checks: [mypy]
  mypy.ini: |
    [mypy]
    files = greet.py
    strict = True
  greet.py: |
    def greeting(nicknames: dict[int, str], user: int) -> str:
        nickname = nicknames.get(user)
        return "Hello, " + nickname.upper()
  test_greet.py: |
    from greet import greeting


    def test_greeting():
        assert greeting({1: "chief"}, 1) == "Hello, CHIEF"
hidden:
  test_hidden.py: |
    from greet import greeting


    def test_no_nickname():
        assert greeting({1: "chief"}, 2) == "Hello, THERE"
fix:
  greet.py: {old: "get(user)", new: 'get(user, "there")'}
