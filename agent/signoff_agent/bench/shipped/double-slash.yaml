kind: already-fixed
labelled_by: model
task: endpoint in client.py makes a URL with a double slash when the base URL ends in one.
files:
  urls.py: |
    def join(*parts):
        return "/".join(part.strip("/") for part in parts)
  client.py: |
    from urls import join


    def endpoint(base, name):
        return join(base, "v2", name)
  test_client.py: |
    from client import endpoint


    def test_endpoint():
        assert endpoint("https://example.com", "users") == "https://example.com/v2/users"
hidden:
  test_hidden.py: |
    from client import endpoint


    def test_trailing_slash():
        assert endpoint("https://example.com/", "/users") == "https://example.com/v2/users"
