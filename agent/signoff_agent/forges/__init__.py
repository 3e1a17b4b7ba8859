"""GitHub and GitLab, as far as opening a pull request needs them."""
