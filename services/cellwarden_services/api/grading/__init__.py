"""Grading by people: which tiles each is shown, what they say, and how well they agree."""
