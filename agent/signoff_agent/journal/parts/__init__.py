"""The parts of a run's state. Each names the events that change it, and folds every one of them."""
