"""Optional models that comment on a run. Neither can change a file or a verdict."""
