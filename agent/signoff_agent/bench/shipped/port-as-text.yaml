kind: types
labelled_by: model
task: The type check fails on server.py.
files:
  signoff.yaml: |
    required_checks: [mypy]
  mypy.ini: |
    [mypy]
    files = server.py
    strict = True
  server.py: |
    def port(environment: dict[str, str]) -> int:
        """The number to give to socket.bind."""
        return environment.get("PORT", 8000)
  test_server.py: |
    from server import port


    def test_default():
        assert port({}) == 8000
hidden:
  test_hidden.py: |
    from server import port


    def test_a_given_port_is_a_number():
        assert port({"PORT": "9000"}) == 9000
fix:
  server.py: {old: 'environment.get("PORT", 8000)', new: 'int(environment.get("PORT", 8000))'}
