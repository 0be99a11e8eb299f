"""Readers and writers of trees."""
