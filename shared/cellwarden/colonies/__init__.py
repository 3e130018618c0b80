"""Grades iPSC colonies in phase contrast."""
