"""The extra runs and checks that show whether passing tests prove a fix."""
