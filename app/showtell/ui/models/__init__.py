"""The welcome and Models pages."""
