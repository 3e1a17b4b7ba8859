kind: multi-file
labelled_by: model
task: Sending mail crashes since User.mail was renamed to User.email.
files:
  users.py: |
    from dataclasses import dataclass


    @dataclass
    class User:
        name: str
        email: str
  welcome.py: |
    def welcome(user):
        return {"to": user.mail, "subject": f"Welcome, {user.name}"}
  reset.py: |
    def reset_link(user, token):
        return {"to": user.mail, "subject": f"Your code is {token}"}
  test_mail.py: |
    from reset import reset_link
    from users import User
    from welcome import welcome


    def test_welcome():
        assert welcome(User("u1", "u1@example.com"))["to"] == "u1@example.com"


    def test_reset():
        assert reset_link(User("u1", "u1@example.com"), "42")["to"] == "u1@example.com"
hidden:
  test_hidden.py: |
    from reset import reset_link
    from users import User
    from welcome import welcome


    def test_both_messages():
        user = User(name="u2", email="u2@example.org")
        assert welcome(user) == {"to": "u2@example.org", "subject": "Welcome, u2"}
        assert reset_link(user, "7") == {"to": "u2@example.org", "subject": "Your code is 7"}
fix:
  welcome.py: {old: user.mail, new: user.email}
  reset.py: {old: user.mail, new: user.email}
