import json

from app.db import connect
from app.web import handle


def post(**body):
    return handle(connect(), "POST", "/users", json.dumps(body))


def test_creates_a_user():
    status, user = post(email="kim@example.com", display_name="Kim")
    assert status == 201
    assert user["display_name"] == "Kim"


def test_display_name_is_optional():
    status, user = post(email="kim@example.com")
    assert status == 201
    assert user["display_name"] == "kim"


def test_email_is_required():
    status, _ = post(display_name="Kim")
    assert status == 422
