"""The routes. `app.py` decides who may call them."""
