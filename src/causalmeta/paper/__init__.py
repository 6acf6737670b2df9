"""The paper's own experiments, claims and figures. No user's study needs them."""
