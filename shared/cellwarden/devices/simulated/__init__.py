"""Controllers that speak their wire protocols on a pseudo-terminal."""
