import json
import logging

from app.users import create_user


def handle(db, method, path, payload):
    if (method, path) != ("POST", "/users"):
        return 404, {"error": "not found"}
    body = json.loads(payload)
    if "email" not in body:
        return 422, {"error": "email is required"}
    try:
        return 201, create_user(db, body)
    except Exception:
        logging.exception("POST /users failed")
        return 500, {"error": "internal error"}
