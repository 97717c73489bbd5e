"""Methods that choose reliable negatives, then train against them."""
