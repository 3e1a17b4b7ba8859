CREATE TABLE users (
    email TEXT PRIMARY KEY,
    display_name TEXT NOT NULL
);
