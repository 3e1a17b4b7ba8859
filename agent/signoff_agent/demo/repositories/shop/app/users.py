def create_user(db, body):
    email = body["email"]
    name = body["display_name"]
    db.execute("INSERT INTO users (email, display_name) VALUES (?, ?)", (email, name))
    return {"email": email, "display_name": name}
