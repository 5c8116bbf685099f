"""Cases from real traffic and from a model, written where a person can read and change them."""
