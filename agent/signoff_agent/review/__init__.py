"""The look at a patch between the gate and the person. Nothing here can change a verdict."""
