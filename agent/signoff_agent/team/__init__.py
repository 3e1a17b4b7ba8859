"""A team's PostgreSQL database, and its say in a shared run's decisions. psycopg is loaded only when it is used."""
