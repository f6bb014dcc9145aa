"""Readers of what users bring: tables, folders of photographs and MATLAB files."""
