"""How good a model is, where it is wrong, and whether a change really helped."""
