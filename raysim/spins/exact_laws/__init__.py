"""Behind `exact`: the law of W, by formula or by solving the balance equations."""
