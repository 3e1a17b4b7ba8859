"""The model's tools. They read a snapshot or propose a new one; none touches the checkout."""
