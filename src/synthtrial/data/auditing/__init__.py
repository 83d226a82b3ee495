"""Copies, groups, leaks and shortcuts in the decoded images."""
