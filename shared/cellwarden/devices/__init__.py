"""Drivers for serial instruments and cameras; `simulated` holds what can stand behind them."""
