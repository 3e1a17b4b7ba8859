"""The process that owns a run. `launch.py`, beside this folder, starts it."""
