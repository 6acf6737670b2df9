"""The paper's learners, and the networks that they share."""
